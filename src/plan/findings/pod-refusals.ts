// Works out what the API server held against a pod that it refused to a controller.

import {
  limitRanges,
  pods,
  priorityClasses,
  resourceQuotas,
  runtimeClasses,
  serviceAccounts,
} from "../../model/generated/resources.ts";
import type { Container, Pod } from "../../model/generated/types.ts";
import { quotaCovers, usageOf } from "../../model/kinds/quota.ts";
import type { KubeObject } from "../../model/meta/object.ts";
import type { Path } from "../../model/schema/decode-error.ts";
import { addQuantities, compareQuantities } from "../../model/values/quantity.ts";
import type { PodRefusal } from "../sandbox/recording.ts";
import type { SandboxState } from "../sandbox/state.ts";

/** Each `path` is a field of the pod. */
export type RefusalGround =
  | { readonly type: "invalid" | "missing-reference"; readonly path: Path }
  | { readonly type: "quota"; readonly limitsOnlyPodCount: boolean };

const references = [
  ["serviceAccountName", serviceAccounts],
  ["priorityClassName", priorityClasses],
  ["runtimeClassName", runtimeClasses],
] as const;

/** A quota is charged for the requests and limits that LimitRanges add to a pod. */
function withDefaultResources(pod: Pod, namespace: string | undefined, state: SandboxState): Pod {
  const defaults = state
    .inNamespace(limitRanges, namespace)
    .flatMap(({ spec }) => spec.limits ?? [])
    .find(({ type }) => type === "Container");
  const withDefaults = ({ resources, ...container }: Container) => ({
    ...container,
    resources: {
      requests: { ...defaults?.defaultRequest, ...resources.requests },
      limits: { ...defaults?.default, ...resources.limits },
    },
  });
  return { ...pod, spec: { ...pod.spec, containers: pod.spec.containers.map(withDefaults) } };
}

function exceededQuotaNames(pod: Pod, namespace: string | undefined, state: SandboxState): string[] {
  const usage = Object.entries(usageOf(pods, pod));
  return state
    .inNamespace(resourceQuotas, namespace)
    .filter((quota) => quotaCovers(quota, pods, pod))
    .flatMap(({ status: { hard = {}, used = {} } }) =>
      usage.filter(
        ([name, amount]) => hard[name] && compareQuantities(addQuantities(used[name], amount), hard[name]) > 0,
      ),
    )
    .map(([name]) => name);
}

/** Admission's errors name no field, so the refused pod is compared with the objects that admission reads. */
export function groundOf({ pod, error, cause }: PodRefusal, state: SandboxState): RefusalGround | undefined {
  const [invalidField] = error.fieldCauses;
  if (invalidField) return { type: "invalid", path: invalidField.path };
  const namespace = cause.subject?.namespace;
  for (const [field, resource] of references) {
    const name = pod.spec[field];
    if (name && !state.get<KubeObject>(resource, { name, namespace: resource.namespaced ? namespace : undefined }))
      return { type: "missing-reference", path: ["spec", field] };
  }
  const exceeded = exceededQuotaNames(withDefaultResources(pod, namespace, state), namespace, state);
  if (exceeded.length === 0) return undefined;
  return { type: "quota", limitsOnlyPodCount: exceeded.every((name) => name === "pods" || name === "count/pods") };
}
