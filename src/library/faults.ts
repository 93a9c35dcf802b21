import type { Kind } from "../api/kind.ts";
import type { ApiRequest } from "../api/request.ts";
import { storedResourceOf } from "../api/verbs/call.ts";
import { shortUsername } from "../model/kinds/accounts.ts";
import { conflict, internalError, StatusError, UserError } from "../model/meta/errors.ts";
import type { Draft, KubeObject } from "../model/meta/object.ts";
import type { Resource, ResourceId } from "../model/meta/resource.ts";
import { allows, checkKindFilter, checkOptions, checkValue, type OptionTypes } from "./arguments.ts";
import type { Fault, InjectedFault } from "./types.ts";

const faultOptionTypes: OptionTypes<Fault> = {
  error: "any",
  verb: ["get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"],
  kind: "string",
  apiVersion: "string",
  subresource: "string",
  namespace: "string",
  name: "string",
  author: "string",
  times: "number",
};
const dropOptionTypes = { error: "any", verb: faultOptionTypes.verb, kind: "string", apiVersion: "string" } as const;

const errors = {
  409: (resource: Resource, name: string) => conflict(resource, name),
  429: () =>
    new StatusError(429, "TooManyRequests", "Too many requests, please try again later.", { retryAfterSeconds: 1 }),
  500: () => internalError("injected fault"),
  503: () => new StatusError(503, "ServiceUnavailable", "the server is currently unable to handle the request"),
};

export function checkFault(fault: Fault): void {
  checkValue(fault, "object", "inject");
  checkOptions(fault, fault.error === "drop" ? dropOptionTypes : faultOptionTypes, "this fault");
  checkKindFilter(fault);
  const { error, verb, times = 1 } = fault;
  if (error !== "drop" && !Object.hasOwn(errors, error))
    throw new UserError('error takes 409, 429, 500, 503 or "drop"');
  if (error === "drop" && verb && verb !== "watch") throw new UserError("only a watch can be dropped");
  if (!(times >= 1)) throw new UserError("times takes a number from 1 to Infinity");
}

interface ActiveFault {
  readonly fault: Fault;
  readonly error: keyof typeof errors;
  /** The stored resource that the fault's `kind` names. Undefined if the fault applies to every kind. */
  readonly resource: ResourceId | undefined;
  hits: number;
}

/** Fails the requests that match the faults which a test has injected. */
export class FaultInjector {
  readonly #active = new Set<ActiveFault>();

  add(fault: Fault, error: keyof typeof errors, resource: ResourceId | undefined): InjectedFault {
    const active = { fault: { ...fault }, error, resource, hits: 0 };
    this.#active.add(active);
    return {
      get hits() {
        return active.hits;
      },
      clear: () => void this.#active.delete(active),
    };
  }

  readonly intercept = (request: ApiRequest, kind: Kind): void => {
    for (const active of this.#active) {
      const { fault } = active;
      const name = request.name ?? (request.body as Draft<KubeObject> | undefined)?.metadata?.name;
      const matches =
        allows(active.resource, storedResourceOf(kind).id) &&
        allows(fault.verb, request.verb) &&
        allows(fault.namespace, request.namespace) &&
        allows(fault.name, name) &&
        allows(fault.author, shortUsername(request.user.username)) &&
        fault.subresource === (request.subresource || undefined);
      if (!matches) continue;
      if (++active.hits >= (fault.times ?? 1)) this.#active.delete(active);
      throw errors[active.error](kind.resource, name ?? "");
    }
  };
}
