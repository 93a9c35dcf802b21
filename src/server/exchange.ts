import type { Api } from "../api/api.ts";
import type { Clock } from "../model/interfaces/clock.ts";
import type { User } from "../model/kinds/accounts.ts";
import type { Settings } from "../model/settings/settings.ts";
import type { SimulationControls } from "../model/simulation/controls.ts";
import type { Instruments } from "../model/telemetry/instruments.ts";
import type { RequestRecord } from "../model/telemetry/request-record.ts";
import type { HttpRequest, HttpResponse } from "./http.ts";
import type { InFlightLimits } from "./in-flight.ts";
import type { RequestMeter } from "./request-meter.ts";

/** What the HTTP server needs of a cluster. */
export interface ServedParts {
  readonly settings: Settings;
  readonly api: Api;
  readonly store: { hasRoom?(): Promise<boolean> };
  readonly clock: Clock;
  readonly simulation: SimulationControls;
  readonly instruments: Instruments;
}

/** Wherry's own endpoints by path. They can show any object, so only the group `system:masters` may use them. */
export type AdminRoutes = ReadonlyMap<string, (http: HttpRequest) => Promise<HttpResponse>>;

/** One authorized HTTP request, with all that a route needs to answer it. */
export interface Exchange extends Omit<ServedParts, "settings"> {
  readonly adminRoutes: AdminRoutes;
  readonly meter: RequestMeter;
  readonly inFlight: InFlightLimits;
  readonly http: HttpRequest;
  readonly record: RequestRecord;
  /** The user that the request acts as, after impersonation. */
  readonly user: User;
  warn(message: string): void;
}
