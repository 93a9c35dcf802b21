import type { Release } from "../release/release.ts";
import type { QueueMeter } from "../telemetry/queue-meter.ts";
import type { ReportError } from "../telemetry/report-error.ts";
import type { Clock } from "./clock.ts";

/** What every long-running part is given: controllers, informers and node agents. */
export interface Environment {
  readonly clock: Clock;
  /** The release of the API server. */
  readonly release: Release;
  readonly reportError: ReportError;
  /** Stops the component when it aborts. */
  readonly signal: AbortSignal;
  readonly meterOf?: ((queueName: string) => QueueMeter) | undefined;
  readonly omitsNormalEvents?: boolean;
  /** Caps the back-off of informers and work queues. */
  readonly retryMsMax?: number;
}
