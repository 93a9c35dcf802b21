// Content negotiation: which form of an object the client gets, and in which encoding.
import type { Kind } from "../api/kind.ts";
import { partialMetadataOf, tableOf } from "../api/table.ts";
import type { ListMeta } from "../model/generated/types.ts";
import { badRequest, StatusError } from "../model/meta/errors.ts";
import type { KubeObject } from "../model/meta/object.ts";
import { flagIn } from "../model/meta/query.ts";
import { isJsonArray, type JsonObject } from "../model/values/json.ts";
import type { HttpRequest } from "./http.ts";
import { type MediaRange, mediaTypes, parseAccept } from "./media.ts";

type Encoding = keyof typeof mediaTypes;

export interface Representation {
  readonly encoding: Encoding;
  /** The kind to send in place of the object itself: `Table`, `PartialObjectMetadata` or its list. */
  readonly as?: { readonly kind: string; readonly apiVersion: string };
  readonly isPretty?: boolean;
}

const forms = ["Table", "PartialObjectMetadata", "PartialObjectMetadataList"];

function representationOf({ type, parameters }: MediaRange, hasProtobuf: boolean): Representation | undefined {
  const isWild = type === "*/*" || type === "application/*";
  const encoding = isWild ? "json" : (Object.keys(mediaTypes) as Encoding[]).find((each) => mediaTypes[each] === type);
  const [kind, group, version = ""] = ["as", "g", "v"].map((name) => parameters.get(name));
  if (!encoding) return undefined;
  if (!kind) return encoding === "protobuf" && !hasProtobuf ? undefined : { encoding };
  if (!forms.includes(kind) || group !== "meta.k8s.io" || !["v1", "v1beta1"].includes(version)) return undefined;
  return kind === "Table" && encoding === "protobuf"
    ? undefined
    : { encoding, as: { kind, apiVersion: `${group}/${version}` } };
}

const wantsPretty = ({ headers, query }: HttpRequest) =>
  flagIn(query, "pretty") ?? /^(curl|Wget|Mozilla)/.test(headers["user-agent"] ?? "");

export function negotiate(
  http: HttpRequest,
  { hasProtobuf, hasTable }: { hasProtobuf: boolean; hasTable: boolean },
): Representation {
  for (const range of parseAccept(http.headers.accept)) {
    const representation = representationOf(range, hasProtobuf);
    if (representation && (hasTable || representation.as?.kind !== "Table"))
      return { ...representation, isPretty: wantsPretty(http) };
  }
  const available = Object.values(mediaTypes).slice(0, hasProtobuf ? 3 : 2);
  throw new StatusError(406, "NotAcceptable", `only the following media types are accepted: ${available.join(", ")}`);
}

/** A failure is never a table, and it falls back to JSON rather than fail again. */
export function negotiateFailure(http: HttpRequest): Representation {
  const plain = parseAccept(http.headers.accept)
    .map((range) => representationOf(range, true))
    .find((each) => each && !each.as);
  return { encoding: plain?.encoding ?? "json", isPretty: wantsPretty(http) };
}

export const itemsOf = (body: JsonObject) =>
  isJsonArray(body.items) && !(body.metadata as KubeObject["metadata"]).name ? (body.items as KubeObject[]) : undefined;

/** Refuses a representation that a watch cannot have, since it is too late once the stream has begun. */
export function checkStreamable({ encoding, as }: Representation): void {
  if (encoding === "yaml") {
    const streams = [mediaTypes.json, mediaTypes.protobuf].map((type) => `${type};stream=watch`);
    throw new StatusError(406, "NotAcceptable", `only the following media types are accepted: ${streams.join(", ")}`);
  }
  if (as?.kind.endsWith("List"))
    throw new StatusError(406, "NotAcceptable", `you requested ${as.kind}, but a watch sends no lists`);
}

/** A list of custom resources always has `metadata.continue`, and clients without types rely on that. */
function withContinue(list: JsonObject): JsonObject {
  const metadata = list.metadata as ListMeta;
  return { ...list, metadata: { ...metadata, continue: metadata.continue ?? "" } };
}

/** An object or a list in the form that was asked for. A Status stays what it is. */
export function reshape(
  body: JsonObject,
  { as }: Representation,
  { kind, query, nowMs, omitsColumns }: { kind: Kind; query: URLSearchParams; nowMs: number; omitsColumns?: boolean },
): JsonObject {
  if (body.kind === "Status" && body.apiVersion === "v1") return body;
  if (!as) return kind.normalize && itemsOf(body) ? withContinue(body) : body;
  const { apiVersion } = as;
  const items = itemsOf(body);
  const object = body as KubeObject;
  const metadata = items ? (body.metadata as ListMeta) : { resourceVersion: object.metadata.resourceVersion };
  if (as.kind === "Table") {
    const includeObject = query.get("includeObject") || "Metadata";
    if (!["None", "Metadata", "Object"].includes(includeObject)) {
      throw badRequest(`includeObject must be None, Metadata or Object, not ${JSON.stringify(includeObject)}`);
    }
    return tableOf(kind, items ?? [object], metadata, { apiVersion, includeObject, omitsColumns, nowMs });
  }
  if (Boolean(items) !== as.kind.endsWith("List")) {
    const message = `you requested ${as.kind}, but the requested object is ${items ? "a list" : "not a list"}`;
    throw new StatusError(406, "NotAcceptable", message);
  }
  if (!items) return partialMetadataOf(object, apiVersion);
  const partials = items.map((item) => partialMetadataOf(item, apiVersion));
  return { kind: as.kind, apiVersion, metadata, items: partials.length > 0 ? partials : null };
}
