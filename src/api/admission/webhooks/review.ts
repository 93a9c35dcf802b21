// One call to one admission webhook.
import { randomUUID } from "node:crypto";
import type { Status, ValidatingWebhook } from "../../../model/generated/types.ts";
import { internalError, messageOf, StatusError } from "../../../model/meta/errors.ts";
import type { Resource } from "../../../model/meta/resource.ts";
import { isJsonArray, isJsonObject, type Json, type JsonObject } from "../../../model/values/json.ts";
import type { Context } from "../../context.ts";
import { skipHint } from "../../webhooks/outbound.ts";
import { reviewVersions } from "../../webhooks/validation.ts";
import { type Admission, refusal } from "../plugin.ts";
import { expressions } from "../policy/loader.ts";
import { type AdmissionRequest, admissionRequestOf } from "./request.ts";

export interface Invocation {
  readonly webhook: ValidatingWebhook;
  readonly matched: Resource;
  readonly mayPatch: boolean;
}

const base64 = /^[A-Za-z0-9+/]*={0,2}$/;

function isBase64(value: Json): boolean {
  const text = typeof value === "string" && value.replace(/[\r\n]/g, "");
  return text !== false && text.length % 4 === 0 && base64.test(text);
}

function responseIn(answer: Json, sent: { apiVersion: string; uid: string }, mayPatch: boolean): JsonObject {
  const invalid = (why: string) => new Error(`received invalid webhook response: ${why}`);
  const { response, kind = "", apiVersion = "" } = isJsonObject(answer) ? answer : {};
  if (!isJsonObject(response)) throw invalid("webhook response was absent");
  const { uid = "", patch, patchType } = response;
  if (patch && !isBase64(patch)) throw new Error("failed to call webhook: response.patch is not in base64");
  if (patch && (patchType ?? "JSONPatch") !== "JSONPatch") throw invalid("response.patch must be a JSONPatch");
  // A v1beta1 response need not repeat the uid or the type.
  if (sent.apiVersion.endsWith("beta1")) return response;
  if (uid !== sent.uid) throw invalid(`expected response.uid="${sent.uid}", got ${JSON.stringify(uid)}`);
  if (kind !== "AdmissionReview" || apiVersion !== sent.apiVersion) {
    throw invalid(
      `expected webhook response of ${sent.apiVersion}, Kind=AdmissionReview, got ${apiVersion || "/"}, Kind=${kind}`,
    );
  }
  if (patch && !mayPatch) throw invalid("validating webhook may not return response.patch");
  if (patch && !patchType) throw invalid("webhook returned response.patch but not response.patchType");
  if (patchType && !patch) throw invalid("webhook returned response.patchType but not response.patch");
  return response;
}

async function ask({ webhook, mayPatch }: Invocation, request: AdmissionRequest, { outbound }: Context) {
  const { clientConfig, admissionReviewVersions, timeoutSeconds = 10 } = webhook;
  const apiVersion = `admission.k8s.io/${admissionReviewVersions.find((version) => reviewVersions.includes(version))}`;
  const uid = randomUUID();
  const answer = await outbound
    .post(clientConfig, { kind: "AdmissionReview", apiVersion, request: { uid, ...request } }, timeoutSeconds)
    .catch((cause) => Promise.reject(new Error(`failed to call webhook: ${messageOf(cause)}`, { cause })));
  return responseIn(answer, { apiVersion, uid }, mayPatch);
}

/** Checks only that the patch is a list of objects. One that cannot be applied is refused under any failure policy. */
function decodePatch(encoded: string, { outbound }: Context): readonly Json[] {
  try {
    const patch = outbound.parse(Buffer.from(encoded, "base64").toString()) ?? [];
    if (isJsonArray(patch) && patch.every((operation) => operation === null || isJsonObject(operation))) return patch;
    throw new Error("it is not a list of operations");
  } catch (cause) {
    throw new Error(`received undecodable patch in webhook response: ${messageOf(cause)}`, { cause });
  }
}

function denial(webhook: string, status: Json | undefined): StatusError {
  const { code, reason, message, details }: Partial<Status> = isJsonObject(status) ? status : {};
  const why = message || reason ? `: ${message || reason}` : " without explanation";
  const isFailure = Number.isInteger(code) && Number(code) >= 400 && Number(code) < 600;
  const text = `admission webhook ${JSON.stringify(webhook)} denied the request${why}`;
  return new StatusError(isFailure ? Number(code) : 400, typeof reason === "string" ? reason : "", text, details);
}

async function meetsConditions(
  webhook: ValidatingWebhook,
  request: AdmissionRequest,
  admission: Admission,
  context: Context,
) {
  if (!webhook.matchConditions) return true;
  await expressions.load(context.clock);
  const { Evaluation, webhookEnvironmentOf } = expressions.loaded;
  const verdict = new Evaluation(webhookEnvironmentOf(context.release), request, undefined, context).meets(
    webhook.matchConditions,
  );
  if (typeof verdict === "boolean") return verdict;
  if (webhook.failurePolicy === "Ignore") return false;
  throw refusal(admission, verdict);
}

/** Throws if the webhook refuses. Gives nothing if it was not called. */
export async function review(invocation: Invocation, admission: Admission, context: Context) {
  const { webhook, matched } = invocation;
  const request = await admissionRequestOf(admission, matched, context);
  if (!(await meetsConditions(webhook, request, admission, context))) return undefined;
  const name = JSON.stringify(webhook.name);
  if (context.outbound.skips(webhook.clientConfig)) {
    context.warn(skipHint(`webhook ${name}`, webhook.clientConfig));
    return undefined;
  }
  const tolerate = (error: unknown) => {
    if (webhook.failurePolicy !== "Ignore") throw internalError(`failed calling webhook ${name}: ${messageOf(error)}`);
    return undefined;
  };
  const response = (await ask(invocation, request, context).catch(tolerate)) ?? { allowed: true };
  const { warnings, auditAnnotations, allowed, status, patch } = response;
  for (const [key, value] of Object.entries(isJsonObject(auditAnnotations) ? auditAnnotations : {}))
    context.request.record.annotate(`${webhook.name}/${key}`, String(value));
  for (const warning of isJsonArray(warnings) ? warnings : []) if (warning) context.warn(String(warning));
  if (allowed !== true) throw denial(webhook.name, status);
  try {
    return { request, patch: invocation.mayPatch && patch ? decodePatch(String(patch), context) : [] };
  } catch (error) {
    if (context.release.minor < 34) throw internalError(messageOf(error));
    tolerate(error);
    return { request, patch: [] };
  }
}
