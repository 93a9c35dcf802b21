// Reads what a request asks for from its method and path. It comes before authentication, so it refuses nothing.

import { flagIn } from "../model/meta/query.ts";
import type { RequestTarget } from "../model/telemetry/request-record.ts";
import type { HttpRequest } from "./http.ts";

const namespaceSubresources = ["status", "finalize"];
const writeVerbs = new Map([
  ["POST", "create"],
  ["PUT", "update"],
  ["PATCH", "patch"],
]);

export interface ParsedPath {
  readonly target: RequestTarget;
  /** The decoded parts of the path. Undefined if it has an invalid escape. */
  readonly segments: readonly string[] | undefined;
  /** The path goes on after a subresource, which only `proxy` allows. */
  readonly hasSurplus: boolean;
}

function segmentsOf(path: string): string[] | undefined {
  try {
    const segments = path.split("/").filter(Boolean);
    return path.includes("%") ? segments.map(decodeURIComponent) : segments;
  } catch {
    return undefined;
  }
}

/** The verb is empty for a method that no resource takes. */
function verbOf(method: string, isNamed: boolean, watches: boolean): string {
  if (method === "GET" || method === "HEAD") return watches ? "watch" : isNamed ? "get" : "list";
  if (method === "DELETE") return isNamed ? "delete" : "deletecollection";
  return writeVerbs.get(method) ?? "";
}

export function parsePath({ method, path, query }: HttpRequest): ParsedPath {
  const segments = segmentsOf(path);
  // The core group is under `/api/VERSION`, and every other under `/apis/GROUP/VERSION`.
  const depth = segments?.[0] === "api" ? 2 : segments?.[0] === "apis" ? 3 : Number.POSITIVE_INFINITY;
  if (!segments || segments.length <= depth)
    return { target: { verb: method.toLowerCase(), path }, segments, hasSurplus: false };

  const group = depth === 3 ? (segments[1] ?? "") : "";
  const version = segments[depth - 1] ?? "";
  const below = segments.slice(depth);
  const hasWatchPrefix = below[0] === "watch" && below.length > 1;
  const steps = hasWatchPrefix ? below.slice(1) : below;
  const isInNamespace =
    steps[0] === "namespaces" && steps.length > 2 && !namespaceSubresources.includes(steps[2] ?? "");
  const [plural = "", name, subresource, ...surplus] = isInNamespace ? steps.slice(2) : steps;
  const verb = verbOf(method, Boolean(name), hasWatchPrefix || (!name && (flagIn(query, "watch") ?? false)));
  const watchesOne = verb === "watch" && name;
  const target = {
    verb,
    group,
    version,
    plural,
    subresource,
    namespace: isInNamespace ? steps[1] : undefined,
    name: watchesOne ? undefined : name,
    fieldSelector: watchesOne
      ? `metadata.name=${name.replace(/[\\,=]/g, "\\$&")}`
      : query.get("fieldSelector") || undefined,
  };
  return { target, segments, hasSurplus: surplus.length > 0 && subresource !== "proxy" };
}

/** Splits a path after its subresource `proxy`. Both parts stay as they were sent. */
export function splitProxyPath(path: string, { namespace }: { namespace?: string | undefined }) {
  const [prefix = ""] = (namespace ? /^(\/+[^/]+){7}/ : /^(\/+[^/]+){5}/).exec(path) ?? [];
  return { prefix, below: path.slice(prefix.length) };
}
