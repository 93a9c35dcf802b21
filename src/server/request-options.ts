// Reads a resource's URL: what it names, and the options in its query.
import type { ApiRequest, User } from "../api/request.ts";
import { Report } from "../api/validation/report.ts";
import { invalid, methodNotAllowed, noSuchPath } from "../model/meta/errors.ts";
import { flagIn, integerIn } from "../model/meta/query.ts";
import type { Verb } from "../model/meta/resource.ts";
import type { HttpRequest } from "./http.ts";

const MANAGER_LENGTH_MAX = 128;
const namespaceSubresources = ["status", "finalize"];

export interface ResourcePath {
  readonly group: string;
  readonly version: string;
  /** What follows the version: at least one segment. */
  readonly segments: readonly string[];
}

function verbOf(method: string, isNamed: boolean, watches: boolean): Verb {
  if (method === "GET" || method === "HEAD") return watches ? "watch" : isNamed ? "get" : "list";
  if (method === "DELETE") return isNamed ? "delete" : "deletecollection";
  if (method === "POST") return "create";
  if (method === "PUT") return "update";
  if (method === "PATCH") return "patch";
  throw methodNotAllowed();
}

export function requestOf(http: HttpRequest, { group, version, segments }: ResourcePath, user: User): ApiRequest {
  const { query, headers } = http;
  const hasWatchPrefix = segments[0] === "watch" && segments.length > 1;
  const path = hasWatchPrefix ? segments.slice(1) : segments;
  const isInNamespace = path[0] === "namespaces" && path.length > 2 && !namespaceSubresources.includes(path[2] ?? "");
  const [plural = "", name, subresource, ...surplus] = isInNamespace ? path.slice(2) : path;
  if (surplus.length > 0 && subresource !== "proxy") throw noSuchPath();
  const verb = verbOf(http.method, Boolean(name), hasWatchPrefix || (!name && (flagIn(query, "watch") ?? false)));
  const text = (key: string) => query.get(key) || undefined;
  const watchesOne = verb === "watch" && name;
  const gracePeriodSeconds = integerIn(query, "gracePeriodSeconds");
  return {
    user,
    verb,
    group,
    version,
    plural,
    namespace: isInNamespace ? path[1] : undefined,
    name: watchesOne ? undefined : name,
    subresource,
    query,
    labelSelector: text("labelSelector"),
    fieldSelector: watchesOne ? `metadata.name=${name.replace(/[\\,=]/g, "\\$&")}` : text("fieldSelector"),
    resourceVersion: text("resourceVersion"),
    resourceVersionMatch: text("resourceVersionMatch"),
    limit: integerIn(query, "limit"),
    continue: text("continue"),
    allowWatchBookmarks: flagIn(query, "allowWatchBookmarks"),
    sendInitialEvents: flagIn(query, "sendInitialEvents"),
    fieldManager: text("fieldManager") ?? headers["user-agent"]?.split("/")[0]?.slice(0, MANAGER_LENGTH_MAX),
    fieldValidation: text("fieldValidation") as ApiRequest["fieldValidation"],
    force: flagIn(query, "force"),
    deleteOptions: verb.startsWith("delete")
      ? {
          gracePeriodSeconds,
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
