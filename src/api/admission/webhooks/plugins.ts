import { mutatingWebhookConfigurations, validatingWebhookConfigurations } from "../../../model/generated/resources.ts";
import type { ValidatingWebhook } from "../../../model/generated/types.ts";
import { internalError, messageOf } from "../../../model/meta/errors.ts";
import type { KubeObject } from "../../../model/meta/object.ts";
import type { Resource } from "../../../model/meta/resource.ts";
import { isJsonObject } from "../../../model/values/json.ts";
import { applyJsonPatch } from "../../../patch/json-patch.ts";
import type { Context } from "../../context.ts";
import type { MutatorSource } from "../mutators.ts";
import type { Admission, AdmissionPlugin } from "../plugin.ts";
import { configured, convert, isReview, match } from "./matching.ts";
import { type Invocation, review } from "./review.ts";

/**
 * Webhooks are not called for their own configurations, which must stay repairable, nor for deleting what is absent.
 */
function isExempt({ resource, operation, previous }: Admission, { release }: Context): boolean {
  if (isReview(resource) && release.isOn("ExcludeAdmissionWebhookVirtualResources")) return true;
  return resource.group === mutatingWebhookConfigurations.group || (operation === "DELETE" && !previous);
}

const none: readonly never[] = [];

/** Makes a function that lists the webhooks of one kind, unless the request is exempt from them. */
function webhookFinder<Webhook>(resource: Resource<KubeObject & { readonly webhooks?: readonly Webhook[] }>) {
  const configurationsIn = configured(resource);
  return (admission: Admission, context: Context): readonly Webhook[] => {
    const configurations = configurationsIn(context.storage);
    if (configurations.length === 0 || isExempt(admission, context)) return none;
    return configurations.flatMap(({ webhooks }) => webhooks ?? []);
  };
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

export function mutatingWebhooks(): MutatorSource {
  const webhooksFor = webhookFinder(mutatingWebhookConfigurations);
  return {
    concerns: (admission, context) =>
      webhooksFor(admission, context).some((webhook) => invocationOf(webhook, true, admission, context)),
    async offer(first, context, run) {
      for (const webhook of webhooksFor(first, context)) {
        await run({
          reinvokedBy: webhook.reinvocationPolicy === "IfNeeded" ? "others" : "nobody",
          async mutate(admission) {
            const invocation = invocationOf(webhook, true, admission, context);
            return invocation && mutateBy(invocation, admission, context);
          },
        });
      }
    },
  };
}

/** Calls all validating webhooks at once. Of several refusals, the first in order is reported. */
async function validate(invocations: readonly Invocation[], admission: Admission, context: Context): Promise<void> {
  const outcomes = await Promise.allSettled(invocations.map((each) => review(each, admission, context)));
  for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
}

export function validatingWebhooks(): AdmissionPlugin {
  const webhooksFor = webhookFinder(validatingWebhookConfigurations);
  return {
    validate(admission, context) {
      const invocations = webhooksFor(admission, context).flatMap(
        (webhook) => invocationOf(webhook, false, admission, context) ?? [],
      );
      return invocations.length > 0 ? validate(invocations, admission, context) : undefined;
    },
  };
}
