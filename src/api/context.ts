import type { Clock } from "../model/interfaces/clock.ts";
import type { NodeGateways } from "../model/interfaces/node-gateway.ts";
import type { Random } from "../model/interfaces/random.ts";
import type { Guard } from "../model/meta/guard.ts";
import type { Release } from "../model/release/release.ts";
import type { Settings } from "../model/settings/settings.ts";
import type { Authorizer } from "./auth/authorizer.ts";
import type { Tokens } from "./auth/tokens.ts";
import type { Registry } from "./registry.ts";
import type { AuthorizedRequest, Reply } from "./request.ts";
import type { Storage } from "./storage.ts";
import type { Outbound } from "./webhooks/outbound.ts";

/** What a kind or an admission plugin can reach while it serves one request. */
export interface Context {
  readonly request: AuthorizedRequest;
  readonly settings: Settings;
  readonly release: Release;
  readonly storage: Storage;
  readonly authorizer: Authorizer;
  readonly clock: Clock;
  readonly random: Random;
  readonly tokens: Tokens;
  readonly nodes: NodeGateways;
  readonly outbound: Outbound;
  readonly registry: Registry;
  /** What must still hold when the request's object is stored. Admission adds to it. */
  readonly guards: Guard[];
  /** Sends the client a `Warning` header. */
  warn(message: string): void;
  /** Calls back when the request has been answered, whatever the answer. */
  onDone(callback: () => void): void;
  /** Sends another request through the pipeline, already authorized: an eviction deletes its pod this way. */
  call(request: AuthorizedRequest): Promise<Reply>;
}
