import type { Kind } from "../api/kind.ts";
import { UserError } from "../model/meta/errors.ts";
import { checkKindFilter, checkOptions, checkValue, millisecondsOf } from "../model/meta/options.ts";
import { type Fault, faultCodes, faultNames } from "../model/simulation/faults.ts";

const writingVerbs = ["create", "update", "patch", "delete", "deletecollection"];
const ofKind = { error: "any", kind: "string", apiVersion: "string" } as const;
const ofWatches = { ...ofKind, author: "string" } as const;
const ofRequests = {
  ...ofWatches,
  subresource: "string",
  namespace: "string",
  name: "string",
  nth: "number",
  times: "number",
} as const;

/** A fault refuses the options that it could not honour. */
function optionTypesOf({ error }: Fault) {
  switch (error) {
    case "drop":
      return { ...ofKind, verb: "string" } as const;
    case "lag":
    case "missed":
      return ofWatches;
    case "stale":
      return { ...ofWatches, resourceVersion: "string" } as const;
    case "crash":
    case "lost-reply":
      return { ...ofRequests, verb: writingVerbs };
    case "conflict":
      return { ...ofRequests, verb: ["update", "patch", "delete"] };
    case 410:
      return { ...ofRequests, delay: "any", verb: ["list", "watch"] } as const;
    default:
      return { ...ofRequests, delay: "any", verb: ["get", "list", "watch", ...writingVerbs] } as const;
  }
}

export function checkFault(fault: Fault, latestRevision: number): void {
  checkValue(fault, "object", "inject");
  checkOptions(fault, optionTypesOf(fault), "this fault");
  checkKindFilter(fault);
  const { error, delay, verb, nth = 1, times = 1, resourceVersion = "" } = fault;
  const errors = [...faultCodes, ...faultNames];
  if (error === undefined ? delay === undefined : !errors.includes(error))
    throw new UserError(`error takes one of ${errors.map((each) => JSON.stringify(each)).join(", ")}`);
  if (delay !== undefined) millisecondsOf(delay);
  if (error === "drop" && verb && verb !== "watch") throw new UserError("only a watch can be dropped");
  if (!(times >= 1) || Math.floor(times) !== times)
    throw new UserError("times takes a whole number from 1 to Infinity");
  if (!Number.isInteger(nth) || nth < 1) throw new UserError("nth takes a whole number from 1");
  if (error === "stale" && !(/^[1-9]\d*$/.test(resourceVersion) && Number(resourceVersion) <= latestRevision))
    throw new UserError("a stale fault needs a resourceVersion that the cluster has given out");
}

/** Refuses a fault that no request for this kind could match, since a test with it would pass for no reason. */
export function checkTarget({ subresource, namespace }: Fault, { resource, subresources = {} }: Kind): void {
  const served = Object.keys(subresources);
  if (subresource !== undefined && !served.includes(subresource))
    throw new UserError(
      `${resource.kind} has no subresource ${JSON.stringify(subresource)}: it has ${served.join(", ") || "none"}`,
    );
  if (namespace !== undefined && !resource.namespaced) throw new UserError(`${resource.kind} has no namespace`);
}
