// Reads and checks the options in the query of a request for a resource.

import type { ApiRequest, AuthorizedRequest } from "../api/request.ts";
import { Report } from "../api/validation/report.ts";
import type { User } from "../model/kinds/accounts.ts";
import { invalid, methodNotAllowed } from "../model/meta/errors.ts";
import { flagIn, integerIn } from "../model/meta/query.ts";
import type { Verb } from "../model/meta/resource.ts";
import type { RequestRecord, ResourceTarget } from "../model/telemetry/request-record.ts";
import type { HttpRequest } from "./http.ts";

const MANAGER_LENGTH_MAX = 128;

const verbs: readonly Verb[] = ["create", "delete", "deletecollection", "get", "list", "patch", "update", "watch"];

/** Adds the options in the query to what the path names. */
export function requestOf(
  http: HttpRequest,
  target: ResourceTarget,
  user: User,
  record: RequestRecord,
  onWarning: (message: string) => void,
): AuthorizedRequest {
  const { query, headers } = http;
  const { group, version, plural, namespace, name, subresource, fieldSelector } = target;
  // OPTIONS has no verb, so only a rule for every verb has authorized it. A proxy passes it on like any other method.
  const isProxiedOptions = subresource === "proxy" && http.method === "OPTIONS";
  const verb = isProxiedOptions ? "get" : verbs.find((each) => each === target.verb);
  // HEAD is authorized as GET is, but no resource serves it.
  if (!verb || (http.method === "HEAD" && subresource !== "proxy")) throw methodNotAllowed();
  const text = (key: string) => query.get(key) || undefined;
  return {
    user,
    record,
    verb,
    group,
    version,
    plural,
    namespace,
    name,
    subresource,
    query,
    onWarning,
    labelSelector: text("labelSelector"),
    fieldSelector,
    resourceVersion: text("resourceVersion"),
    resourceVersionMatch: text("resourceVersionMatch"),
    limit: name ? undefined : integerIn(query, "limit"),
    continue: text("continue"),
    allowWatchBookmarks: flagIn(query, "allowWatchBookmarks"),
    sendInitialEvents: flagIn(query, "sendInitialEvents"),
    fieldManager: text("fieldManager") ?? headers["user-agent"]?.split("/")[0]?.slice(0, MANAGER_LENGTH_MAX),
    fieldValidation: text("fieldValidation") as ApiRequest["fieldValidation"],
    force: flagIn(query, "force"),
    deleteOptions: verb.startsWith("delete")
      ? {
          gracePeriodSeconds: integerIn(query, "gracePeriodSeconds"),
          orphanDependents: flagIn(query, "orphanDependents"),
          propagationPolicy: text("propagationPolicy"),
          dryRun: query.getAll("dryRun"),
        }
      : undefined,
  };
}

/** Checks the options of a write, and says whether it is a dry run. */
export function checkWriteOptions(
  { verb, patch, force, fieldValidation, deleteOptions }: ApiRequest,
  query: URLSearchParams,
): boolean {
  const report = new Report();
  const manager = query.get("fieldManager") ?? "";
  if (patch?.type === "apply" && !manager) report.at("fieldManager").required("is required for apply patch");
  if (patch && patch.type !== "apply" && force !== undefined) {
    report.at("force").forbidden("may not be specified for non-apply patch");
  }
  if (manager.length > MANAGER_LENGTH_MAX) report.at("fieldManager").tooLong(MANAGER_LENGTH_MAX);
  if (/\p{C}/u.test(manager)) report.at("fieldManager").invalid(manager, "must hold only printable characters");
  // Ignoring a dry run that was asked for in either place would destroy something.
  const dryRun = [...new Set([...(deleteOptions?.dryRun ?? []), ...query.getAll("dryRun")])];
  if (dryRun.some((each) => each !== "All")) report.at("dryRun").unsupported(dryRun, ["All"]);
  if (!deleteOptions) report.at("fieldValidation").oneOf(fieldValidation, ["", "Ignore", "Strict", "Warn"]);
  if (report.causes.length === 0) return dryRun.length > 0;
  const kind = deleteOptions ? "DeleteOptions" : `${verb.charAt(0).toUpperCase()}${verb.slice(1)}Options`;
  throw invalid({ group: "meta.k8s.io", kind }, "", report.causes);
}
