import { randomUUID } from "node:crypto";
import { namespaces } from "../model/generated/resources.ts";
import type { Clock } from "../model/interfaces/clock.ts";
import type { User } from "../model/kinds/accounts.ts";
import { asStatusError, StatusError } from "../model/meta/errors.ts";
import { selectedValue } from "../model/meta/field-selector.ts";
import type { Cause } from "../model/telemetry/cause.ts";
import type { RecordStream, StageRecord } from "../model/telemetry/records.ts";
import type { ReportError } from "../model/telemetry/report-error.ts";
import type { HttpOrigin, RequestTarget } from "../model/telemetry/request-record.ts";
import { isLongRunning, RequestRecord } from "../model/telemetry/request-record.ts";
import type { Access } from "./auth/access.ts";
import type { Credentials } from "./auth/authenticate.ts";
import { authenticate } from "./auth/authenticate.ts";
import { type Authorizer, accessDenied } from "./auth/authorizer.ts";
import type { Impersonation } from "./auth/impersonation.ts";
import type { TokenCheck } from "./auth/tokens.ts";

export interface ServedRequest {
  readonly code: number;
  /** For a stream, such as a watch: resolves when it has ended. */
  readonly ended?: Promise<unknown> | undefined;
}

export interface RequestChainOptions {
  readonly checkToken: (token: string) => TokenCheck;
  readonly anonymousAuth: boolean;
  /** Resolves once this server knows of every acknowledged write. Undefined if it does already. */
  readonly catchUp: () => Promise<void> | undefined;
  readonly authorizer: Authorizer;
  readonly impersonation: Impersonation;
  readonly records: RecordStream;
  readonly clock: Clock;
  readonly reportError: ReportError;
}

function selectedName(fieldSelector: string | undefined): string | undefined {
  try {
    return selectedValue(fieldSelector, "metadata.name");
  } catch {
    // A malformed selector is refused later, once its sender is known to be allowed.
    return undefined;
  }
}

/** Upstream authorizes two sorts of request by more than their path says. */
function asAuthorized(target: RequestTarget): RequestTarget {
  if ("path" in target) return target;
  const { verb, fieldSelector } = target;
  // A list or a watch that selects one name counts as a request for that object.
  const name = target.name ?? (verb === "list" || verb === "watch" ? selectedName(fieldSelector) : undefined);
  // A namespace is inside itself, so that a role there can grant access to it.
  const namespace =
    target.plural === namespaces.plural && target.group === namespaces.group ? target.name : target.namespace;
  return name === target.name && namespace === target.namespace ? target : { ...target, name, namespace };
}

function accessOf(target: RequestTarget, user: User): Access {
  if ("path" in target) return { user, verb: target.verb, path: target.path };
  const { verb, group, plural, subresource, namespace, name, fieldSelector } = target;
  return { user, verb, group, plural, subresource, namespace, name, fieldSelector };
}

/** What happens around every request, once: authentication, impersonation, authorization, and a record of each stage. */
export class RequestChain {
  readonly #options: RequestChainOptions;
  /** Ids count up behind a random prefix, which costs less than a UUID for each request. */
  readonly #idPrefix = randomUUID().slice(0, 24);
  #count = 0;

  constructor(options: RequestChainOptions) {
    this.#options = options;
  }

  receive(target: RequestTarget, http: HttpOrigin | undefined, cause?: Cause): RequestRecord {
    return new RequestRecord(this.#idPrefix, ++this.#count, asAuthorized(target), http, cause);
  }

  /**
   * Calls `serve` with the effective user, if that user is allowed. A request from inside the process names its sender,
   * and one over HTTP brings credentials. Every failure is a `StatusError`.
   */
  async run<T extends ServedRequest>(
    record: RequestRecord,
    sender: User | Credentials,
    serve: (user: User) => Promise<T>,
  ): Promise<T> {
    try {
      // Tokens and roles are read from the cache, which may not yet show a revocation that another server has made.
      const catchingUp = "path" in record.target ? undefined : this.#options.catchUp();
      if (catchingUp) await catchingUp;
      const served = await serve(this.#admit(record, sender));
      record.code = served.code;
      this.#publish(served.ended ? "ResponseStarted" : "ResponseComplete", record);
      void served.ended?.then(() => this.#publish("ResponseComplete", record));
      return served;
    } catch (error) {
      const { target } = record;
      if (!(error instanceof StatusError))
        this.#options.reportError(`${target.verb} ${"path" in target ? target.path : target.plural}`, error);
      record.error = asStatusError(error);
      record.code = record.error.code;
      if (record.user && isLongRunning(target)) this.#publish("ResponseStarted", record);
      this.#publish("ResponseComplete", record);
      throw record.error;
    }
  }

  /** Whether credentials that were accepted are still good. A token ends with its account, or when it expires. */
  isStillAuthenticated({ certificate, bearerToken }: Credentials): boolean {
    return typeof certificate === "object" || !bearerToken || "user" in this.#options.checkToken(bearerToken);
  }

  #admit(record: RequestRecord, sender: User | Credentials): User {
    const { authorizer, impersonation, checkToken, anonymousAuth } = this.#options;
    record.user = "username" in sender ? sender : authenticate(sender, checkToken, anonymousAuth);
    this.#publish("RequestReceived", record);
    if (!("username" in sender) && sender.impersonation)
      record.impersonatedUser = impersonation.impersonate(accessOf(record.target, record.user), sender.impersonation);
    const access = accessOf(record.target, record.impersonatedUser ?? record.user);
    record.access = authorizer.decide(access);
    if (!record.access.allowed) throw accessDenied(access, record.access);
    return access.user;
  }

  #publish(stage: StageRecord["stage"], request: RequestRecord): void {
    const { records, clock } = this.#options;
    if (records.hasRequestListeners) records.publish({ type: "request", stage, atMs: clock.now(), request });
  }
}
