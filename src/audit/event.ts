// Turns a stage of a request into an `audit.k8s.io/v1` Event.

import { isIP } from "node:net";
import { builtInResources, namespaces } from "../model/generated/resources.ts";
import type { KubeObject } from "../model/meta/object.ts";
import { basePathOf, resourceIdOf } from "../model/meta/resource.ts";
import type { StageRecord } from "../model/telemetry/records.ts";
import type { HttpOrigin, RequestRecord, RequestTarget } from "../model/telemetry/request-record.ts";
import { mayQuoteSecret } from "../model/telemetry/request-record.ts";
import type { Json, JsonObject } from "../model/values/json.ts";
import { isJsonArray, isJsonObject, without } from "../model/values/json.ts";
import { formatMicroTime } from "../model/values/time.ts";
import type { AuditPolicy, AuditRule } from "./policy.ts";
import { auditRuleFor } from "./policy.ts";

/** A request from inside the process has no URI, so it gets the one that it would have had over HTTP. */
function uriOf(target: RequestTarget): string {
  if ("path" in target) return target.path;
  const { verb, plural, subresource } = target;
  const isNamespace = resourceIdOf(target) === namespaces.id;
  const scope = target.namespace && !isNamespace ? ["namespaces", target.namespace] : [];
  const name = verb === "list" || verb === "watch" ? undefined : target.name;
  const steps = [...scope, plural, name, subresource].flatMap((step) => (step ? encodeURIComponent(step) : []));
  return `${basePathOf(target)}/${steps.join("/")}${verb === "watch" ? "?watch=true" : ""}`;
}

function sourceIpsOf({ forwardedFor = "", sourceIp }: HttpOrigin): string[] {
  const claimed = forwardedFor
    .split(",")
    .map((each) => each.trim())
    .filter((each) => isIP(each));
  return sourceIp && sourceIp !== claimed.at(-1) ? [...claimed, sourceIp] : claimed;
}

function objectRefOf({ target, requestObject }: RequestRecord): JsonObject | undefined {
  if ("path" in target) return undefined;
  const hasObject = target.verb === "create" || target.verb === "update";
  const sent = hasObject ? (requestObject as KubeObject | undefined)?.metadata : undefined;
  return {
    resource: target.plural,
    namespace: target.namespace,
    name: target.name || sent?.name,
    uid: sent?.uid,
    apiGroup: target.group || undefined,
    apiVersion: target.version,
    resourceVersion: sent?.resourceVersion,
    subresource: target.subresource,
  };
}

function responseStatusOf(request: RequestRecord, level: AuditRule["level"]): JsonObject | undefined {
  const { target, code, error, responseObject } = request;
  if (code === undefined) return undefined;
  if (error && level === "Metadata" && mayQuoteSecret(target, error))
    return { metadata: {}, status: "Failure", reason: error.reason, code };
  const body = error?.status ?? responseObject;
  const { status, message, reason, details }: JsonObject = isJsonObject(body) && body.kind === "Status" ? body : {};
  return { metadata: {}, status, message, reason, details, code };
}

function requestObjectOf({ target, requestObject }: RequestRecord): Json | undefined {
  if (!target.verb.startsWith("delete") || !isJsonObject(requestObject)) return requestObject;
  return { ...requestObject, kind: "DeleteOptions", apiVersion: "meta.k8s.io/__internal" };
}

/** The items of a built-in list are sent without their type. */
function responseObjectOf({ target, error, responseObject: body }: RequestRecord): Json | undefined {
  if (error) return error.status;
  if ("path" in target || !isJsonObject(body) || !isJsonArray(body.items)) return body ?? undefined;
  if (!builtInResources.some(({ id }) => id === resourceIdOf(target))) return body;
  return { ...body, items: body.items.filter(isJsonObject).map((item) => without(item, "kind", "apiVersion")) };
}

function withoutManagedFields(body: Json | undefined): Json | undefined {
  if (!isJsonObject(body)) return body;
  const items = isJsonArray(body.items) ? body.items.map((item) => withoutManagedFields(item) ?? null) : body.items;
  return {
    ...body,
    items,
    metadata: isJsonObject(body.metadata) ? without(body.metadata, "managedFields") : body.metadata,
  };
}

function annotationsOf({ access, annotations }: RequestRecord): JsonObject | undefined {
  if (!access) return undefined;
  return {
    "authorization.k8s.io/decision": access.allowed ? "allow" : "forbid",
    "authorization.k8s.io/reason": access.reason ?? "",
    ...Object.fromEntries(annotations ?? []),
  };
}

/** Undefined if the policy leaves this stage of the request out. */
export function auditEventOf({ stage: reached, request }: StageRecord, policy: AuditPolicy): JsonObject | undefined {
  const { target, http, user } = request;
  // Upstream logs a failed authentication at this stage alone.
  const stage = user ? reached : "ResponseStarted";
  const rule = auditRuleFor(policy, request);
  if (!rule || rule.level === "None" || [policy, rule].some(({ omitStages }) => omitStages?.includes(stage)))
    return undefined;
  const { level, omitManagedFields = policy.omitManagedFields } = rule;
  const shown = (body: Json | undefined) => (omitManagedFields ? withoutManagedFields(body) : body);
  const hasBodies = !("path" in target);
  const nowMs = Date.now();
  return {
    kind: "Event",
    apiVersion: "audit.k8s.io/v1",
    level,
    auditID: request.id,
    stage,
    requestURI: http?.uri ?? uriOf(target),
    verb: target.verb,
    user: user ?? {},
    impersonatedUser: request.impersonatedUser,
    sourceIPs: http && sourceIpsOf(http),
    userAgent: http?.userAgent,
    objectRef: objectRefOf(request),
    responseStatus: responseStatusOf(request, level),
    requestObject: hasBodies && level !== "Metadata" ? shown(requestObjectOf(request)) : undefined,
    responseObject: hasBodies && level === "RequestResponse" ? shown(responseObjectOf(request)) : undefined,
    requestReceivedTimestamp: formatMicroTime(nowMs - (performance.now() - request.receivedAt)),
    stageTimestamp: formatMicroTime(nowMs),
    annotations: annotationsOf(request),
  };
}
