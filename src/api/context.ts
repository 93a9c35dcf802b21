import type { Clock } from "../model/interfaces/clock.ts";
import type { NodeGateways } from "../model/interfaces/node-gateway.ts";
import type { Random } from "../model/interfaces/random.ts";
import type { KubeObject, ObjectName } from "../model/meta/object.ts";
import type { Resource } from "../model/meta/resource.ts";
import type { Settings } from "../model/settings/settings.ts";
import type { Author } from "../model/telemetry/records.ts";
import type { Authorizer } from "./auth/authorizer.ts";
import type { Tokens } from "./auth/tokens.ts";
import type { Registry } from "./registry.ts";
import type { AuthorizedRequest, Reply } from "./request.ts";
import type { Outbound } from "./webhooks/outbound.ts";

/** Objects as they are stored, for the parts of the pipeline that consult or keep records of their own. */
export interface Storage {
  /** The last committed version. */
  get<T extends KubeObject>(resource: Resource<T>, name: ObjectName): T | undefined;
  /** In no particular order. */
  list<T extends KubeObject>(resource: Resource<T>, namespace?: string): Iterable<T>;
  /** Changes whenever any object of the resource does, so that what is derived from them can be kept until then. */
  revisionOf(resource: Resource): number;
  /**
   * Compare-and-swap against `previous`, or against absence. Gives the stored object once it is durable, or undefined
   * if another write came first, by which time `get` shows that write. `next` must be canonical.
   */
  put<T extends KubeObject>(
    resource: Resource<T>,
    next: T,
    previous: T | undefined,
    author: Author,
  ): Promise<T | undefined>;
  remove<T extends KubeObject>(resource: Resource<T>, previous: T, author: Author): Promise<T | undefined>;
}

/** What a kind or an admission plugin can reach while it serves one request. */
export interface Context {
  readonly request: AuthorizedRequest;
  readonly settings: Settings;
  readonly storage: Storage;
  readonly authorizer: Authorizer;
  readonly clock: Clock;
  readonly random: Random;
  readonly tokens: Tokens;
  readonly nodes: NodeGateways;
  readonly outbound: Outbound;
  readonly registry: Registry;
  /** Becomes a `Warning` header. */
  warn(message: string): void;
  /** Calls back when the request has been answered, whatever the answer. */
  onDone(callback: () => void): void;
  /** Sends another request through the pipeline, already authorized: an eviction deletes its pod this way. */
  call(request: AuthorizedRequest): Promise<Reply>;
}
