import { secrets, tokenReviews } from "../generated/resources.ts";
import type { User } from "../kinds/accounts.ts";
import type { StatusError } from "../meta/errors.ts";
import { resourceIdOf } from "../meta/resource.ts";
import type { Json } from "../values/json.ts";
import type { Cause } from "./cause.ts";

/** What a request for a resource asks for, in the terms in which it is authorized. */
export interface ResourceTarget {
  readonly verb: string;
  readonly group: string;
  readonly version: string;
  readonly plural: string;
  readonly subresource?: string | undefined;
  readonly namespace?: string | undefined;
  readonly name?: string | undefined;
  readonly fieldSelector?: string | undefined;
}

/** A request for something that is no resource, such as `/version`. */
export interface PathTarget {
  readonly verb: string;
  readonly path: string;
}

export type RequestTarget = ResourceTarget | PathTarget;

export interface AccessDecision {
  readonly allowed: boolean;
  readonly reason?: string;
}

/** What is known of a request that came over HTTP, beyond its target. */
export interface HttpOrigin {
  /** The path and the query, as they were sent. */
  readonly uri: string;
  readonly userAgent: string | undefined;
  readonly sourceIp: string | undefined;
  /** The header `X-Forwarded-For`, which the client may have made up. */
  readonly forwardedFor: string | undefined;
  /** An id that the client has chosen, in the header `Audit-Id`. */
  readonly requestId: string | undefined;
}

/** One request, filled in as it passes through the chain. It holds whole objects, so a reader copies what it keeps. */
export class RequestRecord {
  readonly #idPrefix: string;
  readonly #sequence: number;
  readonly target: RequestTarget;
  readonly http: HttpOrigin | undefined;
  readonly cause: Cause | undefined;
  /** When the request arrived, as a reading of `performance.now()`. */
  readonly receivedAt = performance.now();
  /** Who sent the request. Undefined if authentication failed. */
  user: User | undefined;
  impersonatedUser: User | undefined;
  access: AccessDecision | undefined;
  /** The audit annotations that admission has added. */
  annotations: Map<string, string> | undefined;
  /** The decoded object, the patch, or the options of a deletion. */
  requestObject: Json | undefined;
  responseObject: Json | undefined;
  code: number | undefined;
  error: StatusError | undefined;

  constructor(
    idPrefix: string,
    sequence: number,
    target: RequestTarget,
    http: HttpOrigin | undefined,
    cause: Cause | undefined,
  ) {
    this.#idPrefix = idPrefix;
    this.#sequence = sequence;
    this.target = target;
    this.http = http;
    this.cause = cause;
  }

  /** Unless the client chose it, the id has the form of a UUID. It is spelt out only when it is read. */
  get id(): string {
    return this.http?.requestId || this.#idPrefix + this.#sequence.toString(16).padStart(12, "0");
  }

  /** As upstream, the first value of a key stands. */
  annotate(key: string, value: string): void {
    this.annotations ??= new Map();
    if (!this.annotations.has(key)) this.annotations.set(key, value);
  }
}

/** The refusal of a malformed body or patch may quote it, and that of a Secret or a TokenReview must not be logged. */
export function mayQuoteSecret(target: RequestTarget, { code }: StatusError): boolean {
  const isSensitive = !("path" in target) && [secrets.id, tokenReviews.id].includes(resourceIdOf(target));
  return isSensitive && [400, 422, 500].includes(code);
}

const streamingSubresources: readonly (string | undefined)[] = ["log", "exec", "attach", "portforward", "proxy"];

/** Whether the response is a stream that lasts until one side closes it. */
export function isLongRunning(target: RequestTarget): boolean {
  return target.verb === "watch" || ("subresource" in target && streamingSubresources.includes(target.subresource));
}
