import type { DeleteOptions } from "../model/generated/types.ts";
import type { Patch, WatchOptions, WriteOptions } from "../model/interfaces/client.ts";
import type { Cancel } from "../model/interfaces/clock.ts";
import type { ProxyTarget, ScriptedExec, StreamTarget } from "../model/interfaces/node-gateway.ts";
import type { User } from "../model/kinds/accounts.ts";
import type { Guard } from "../model/meta/guard.ts";
import type { Verb } from "../model/meta/resource.ts";
import type { Path } from "../model/schema/decode-error.ts";
import type { Cause } from "../model/telemetry/cause.ts";
import type { RequestRecord } from "../model/telemetry/request-record.ts";
import type { Json } from "../model/values/json.ts";
import type { KeyVisitor } from "../wire/json-reader.ts";

/** One call on a resource, from HTTP or from inside the process. Nothing in it has been checked yet. */
export interface ApiRequest extends WriteOptions, Partial<WatchOptions> {
  readonly user: User;
  /** Why the request is made. Only a component in this process can say. */
  readonly cause?: Cause | undefined;
  /** Guards every write that the request makes. Only a component in this process can have one. */
  readonly fence?: Guard | undefined;
  /** The revision at which a list or a watch starts, in place of the latest. Only an injected fault sets it. */
  readonly staleRevision?: number;
  readonly verb: Verb;
  readonly group: string;
  readonly version: string;
  readonly plural: string;
  readonly name?: string;
  readonly body?: Json;
  readonly patch?: Patch;
  readonly deleteOptions?: DeleteOptions;
  /** Paths of keys that the body held twice, which only its parser could see. */
  readonly duplicateFields?: readonly Path[];
  /** The same for a body in YAML, as upstream words them. */
  readonly repeatedKeys?: readonly string[] | undefined;
  /** For an object that was sent as JSON: goes through its keys in the order of the text. */
  readonly visitKeys?: ((visit: KeyVisitor) => void) | undefined;
  /** The whole query string, for subresources with options of their own. */
  readonly query?: URLSearchParams;
  /** The rest of the path after the subresource `proxy`, as it was sent. */
  readonly proxyPath?: string;
}

/** A request that the chain has authorized. Only the chain makes records, so nothing is served without passing it. */
export interface AuthorizedRequest extends ApiRequest {
  readonly record: RequestRecord;
}

export interface Reply {
  readonly code: number;
  readonly body: Json;
  /** A stream of text, such as a log, to send in place of `body`. */
  readonly stream?: Iterable<Uint8Array> | AsyncIterable<Uint8Array>;
  /** A stream into a pod to join the client's connection to, in place of `body`. */
  readonly target?: StreamTarget | ScriptedExec;
  /** Where to pass the request on to, in place of `body`. */
  readonly proxy?: ProxyTarget;
  /** For a list that takes a while to send: see `Cache.holdList`. */
  hold?(giveUp: () => void): Cancel;
}
