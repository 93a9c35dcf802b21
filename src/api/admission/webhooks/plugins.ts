import { mutatingWebhookConfigurations, validatingWebhookConfigurations } from "../../../model/generated/resources.ts";
import type { MutatingWebhook, ValidatingWebhook } from "../../../model/generated/types.ts";
import { internalError, messageOf } from "../../../model/meta/errors.ts";
import type { KubeObject } from "../../../model/meta/object.ts";
import { deepEqual, isJsonObject } from "../../../model/values/json.ts";
import { applyJsonPatch } from "../../../patch/json-patch.ts";
import type { Context } from "../../context.ts";
import type { AdmissionChain } from "../chain.ts";
import type { Admission, AdmissionPlugin } from "../plugin.ts";
import { configured, convert, match } from "./matching.ts";
import { type Invocation, review } from "./review.ts";

/**
 * Webhooks are not called for their own configurations, which must stay repairable, nor for deleting what is absent.
 */
function isExempt({ resource, operation, previous }: Admission): boolean {
  return resource.group === mutatingWebhookConfigurations.group || (operation === "DELETE" && !previous);
}

function invocationOf(webhook: ValidatingWebhook, mayPatch: boolean, admission: Admission, context: Context) {
  const matched = webhook.rules && match({ ...webhook, resourceRules: webhook.rules }, admission, context);
  return matched && { webhook, matched, mayPatch };
}

/** Gives the object as the webhook leaves it, or nothing if it was not called. */
async function mutateBy(invocation: Invocation, admission: Admission, context: Context) {
  const reviewed = await review(invocation, admission, context);
  if (!reviewed?.patch.length) return reviewed && { object: admission.object };
  try {
    const { object } = reviewed.request;
    if (!object) throw new Error("attempted to modify the object, which is not supported for this operation");
    const patched = applyJsonPatch(object, reviewed.patch);
    const { kind, apiVersion, metadata } = isJsonObject(patched) ? (patched as Partial<KubeObject>) : {};
    if (kind !== object.kind || apiVersion !== object.apiVersion) throw new Error("changed the object's type");
    if (metadata?.namespace !== object.metadata.namespace) throw new Error("changed the object's namespace");
    if (admission.previous && metadata?.name !== object.metadata.name) throw new Error("changed the object's name");
    const converted = await convert(
      patched as KubeObject,
      invocation.matched,
      admission.resource,
      context,
      admission.object,
    );
    return { object: admission.normalize(converted) };
  } catch (error) {
    throw internalError(`admission webhook ${JSON.stringify(invocation.webhook.name)}: ${messageOf(error)}`);
  }
}

/**
 * Webhooks run in turn. If any changes the object, the built-in plugins run again, and then each webhook that asks
 * for reinvocation and has not seen the object as it now is.
 */
async function mutate(
  webhooks: readonly MutatingWebhook[],
  builtIn: AdmissionChain,
  first: Admission,
  context: Context,
) {
  const original = first.object && first.normalize(first.object);
  let admission = { ...first, object: original };
  let changes = 0;
  const accept = (object: KubeObject | undefined) => {
    if (!deepEqual(object, admission.object)) changes++;
    admission = { ...admission, object };
  };
  const changesSeen = new Map<MutatingWebhook, number>();
  const invoke = async (webhook: MutatingWebhook) => {
    const invocation = invocationOf(webhook, true, admission, context);
    const result = invocation && (await mutateBy(invocation, admission, context));
    if (result) accept(result.object);
    if (result && webhook.reinvocationPolicy === "IfNeeded") changesSeen.set(webhook, changes);
  };
  for (const webhook of webhooks) await invoke(webhook);
  if (changes === 0) return undefined;
  accept(await builtIn.mutate(admission, context));
  for (const [webhook, seen] of [...changesSeen]) if (seen < changes) await invoke(webhook);
  return admission.object;
}

export function mutatingWebhooks(builtIn: AdmissionChain): AdmissionPlugin {
  const configurationsIn = configured(mutatingWebhookConfigurations);
  return {
    mutate(admission, context) {
      const configurations = configurationsIn(context.storage);
      if (configurations.length === 0 || isExempt(admission)) return undefined;
      const webhooks = configurations.flatMap((each) => each.webhooks ?? []);
      const concernsAny = webhooks.some((webhook) => invocationOf(webhook, true, admission, context));
      return concernsAny ? mutate(webhooks, builtIn, admission, context) : undefined;
    },
  };
}

/** Calls all validating webhooks at once. Of several refusals, the first in order is reported. */
async function validate(invocations: readonly Invocation[], admission: Admission, context: Context): Promise<void> {
  const outcomes = await Promise.allSettled(invocations.map((each) => review(each, admission, context)));
  for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
}

export function validatingWebhooks(): AdmissionPlugin {
  const configurationsIn = configured(validatingWebhookConfigurations);
  return {
    validate(admission, context) {
      const configurations = configurationsIn(context.storage);
      if (configurations.length === 0 || isExempt(admission)) return undefined;
      const invocations = configurations
        .flatMap((each) => each.webhooks ?? [])
        .flatMap((webhook) => invocationOf(webhook, false, admission, context) ?? []);
      return invocations.length > 0 ? validate(invocations, admission, context) : undefined;
    },
  };
}
