import type { Kind } from "../api/kind.ts";
import type { ApiRequest } from "../api/request.ts";
import { shortUsername } from "../model/kinds/accounts.ts";
import { conflict, internalError, StatusError, UserError } from "../model/meta/errors.ts";
import type { Draft, KubeObject } from "../model/meta/object.ts";
import type { Resource } from "../model/meta/resource.ts";
import { checkOptions, checkValue, type Shape } from "./arguments.ts";
import type { Fault, InjectedFault } from "./types.ts";

const faultShape: Shape<Fault> = {
  error: "any",
  verb: ["get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"],
  kind: "string",
  subresource: "string",
  namespace: "string",
  name: "string",
  author: "string",
  times: "number",
};
const dropShape = { error: "any", verb: faultShape.verb, kind: "string" } as const;

const errors = {
  409: (resource: Resource, name: string) => conflict(resource, name),
  429: () =>
    new StatusError(429, "TooManyRequests", "Too many requests, please try again later.", { retryAfterSeconds: 1 }),
  500: () => internalError("injected fault"),
  503: () => new StatusError(503, "ServiceUnavailable", "the server is currently unable to handle the request"),
};

export function checkFault(fault: Fault): void {
  checkValue(fault, "object", "inject");
  checkOptions(fault, fault.error === "drop" ? dropShape : faultShape, "this fault");
  const { error, verb, times = 1 } = fault;
  if (error !== "drop" && !Object.hasOwn(errors, error))
    throw new UserError('error takes 409, 429, 500, 503 or "drop"');
  if (error === "drop" && verb && verb !== "watch") throw new UserError("only a watch can be dropped");
  if (!(times >= 1)) throw new UserError("times takes a number from 1 to Infinity");
}

/** The requests that a test wants to fail. */
export class Faults {
  readonly #armed = new Set<{ readonly fault: Fault; readonly error: keyof typeof errors; hits: number }>();

  add(fault: Fault, error: keyof typeof errors): InjectedFault {
    const armed = { fault: { ...fault }, error, hits: 0 };
    this.#armed.add(armed);
    return {
      get hits() {
        return armed.hits;
      },
      clear: () => void this.#armed.delete(armed),
    };
  }

  readonly intercept = (request: ApiRequest, { resource }: Kind): void => {
    for (const armed of this.#armed) {
      const { subresource, times = 1, error: _, ...wanted } = armed.fault;
      const name = request.name ?? (request.body as Draft<KubeObject> | undefined)?.metadata?.name;
      const { verb, namespace } = request;
      const actual: Record<string, unknown> = {
        verb,
        kind: resource.kind,
        namespace,
        name,
        author: shortUsername(request.user.username),
      };
      const matches = Object.entries(wanted).every(([key, value]) => value === undefined || value === actual[key]);
      if (!matches || subresource !== (request.subresource || undefined)) continue;
      if (++armed.hits >= times) this.#armed.delete(armed);
      throw errors[armed.error](resource, name ?? "");
    }
  };
}
