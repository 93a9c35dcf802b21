import { badRequest, StatusError } from "../../model/meta/errors.ts";
import { Report } from "../validation/report.ts";
import { type Call, refuseIfInvalid } from "./call.ts";

export function validateListOptions({ request, release }: Call): void {
  const { verb, resourceVersion, resourceVersionMatch: match, sendInitialEvents } = request;
  const report = new Report();
  const at = report.at("resourceVersionMatch");
  if (verb === "watch") {
    const streams = sendInitialEvents !== undefined;
    if (streams && match !== "NotOlderThan") {
      at.forbidden("sendInitialEvents requires setting resourceVersionMatch to NotOlderThan");
    }
    if (match && !streams)
      at.forbidden("resourceVersionMatch is forbidden for watch unless sendInitialEvents is provided");
    at.oneOf(match, ["NotOlderThan"]);
    if (streams && !release.isOn("WatchList")) {
      const why = "sendInitialEvents is forbidden for watch unless the WatchList feature gate is enabled";
      report.at("sendInitialEvents").forbidden(why);
    }
  } else {
    if (match && !resourceVersion) at.forbidden("resourceVersionMatch is forbidden unless resourceVersion is provided");
    at.oneOf(match || undefined, ["Exact", "NotOlderThan", ""]);
    if (match === "Exact" && resourceVersion === "0") {
      at.forbidden('resourceVersionMatch "exact" is forbidden for resourceVersion "0"');
    }
    if (sendInitialEvents !== undefined)
      report.at("sendInitialEvents").forbidden("sendInitialEvents is forbidden for list");
  }
  if (match && request.continue) at.forbidden("resourceVersionMatch is forbidden when continue is provided");
  refuseIfInvalid(report, { group: "meta.k8s.io", kind: "ListOptions" });
}

/** The revision that the request names. 0 means that any will do. */
export function requestedRevision({ request: { resourceVersion, verb }, release }: Call): number {
  if (!resourceVersion || /^\d+$/.test(resourceVersion)) return Number(resourceVersion ?? 0);
  const text = JSON.stringify(resourceVersion);
  const why = `Invalid value: ${text}: strconv.ParseUint: parsing ${text}: invalid syntax`;
  if (verb === "get" || verb === "watch" || release.minor < 33)
    throw new StatusError(500, "", `resourceVersion: ${why}`);
  throw badRequest(`invalid resource version: resourceVersion: ${why}`);
}

/** The cache has caught up before any read, so a revision beyond it is one that this cluster never gave out. */
export function refuseFutureRevision({ storage }: Call, revision: number): void {
  if (revision <= storage.revision) return;
  const message = `Timeout: Too large resource version: ${revision}, current: ${storage.revision}`;
  const causes = [{ reason: "ResourceVersionTooLarge", message: "Too large resource version" }];
  throw new StatusError(504, "Timeout", message, { causes, retryAfterSeconds: 1 });
}
