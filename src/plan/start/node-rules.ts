// What the nodes of a sandbox let pass, because the real ones or the pipeline that deploys to them must.

import { pods } from "../../model/generated/resources.ts";
import type { Pod, PodSpec } from "../../model/generated/types.ts";
import { isPodActive } from "../../model/kinds/pods.ts";
import { isSafeSysctl, sysctlsOf } from "../../model/kinds/sysctls.ts";
import type { NodeRules } from "../../model/settings/node-rules.ts";
import { withDecodableValues } from "../apply/unknown-values.ts";
import { distinct } from "../grouping.ts";
import type { Change } from "../plan-request.ts";
import { listed } from "../report/wording.ts";
import { podSpecOf } from "./needs.ts";
import { placeholderImagesOf } from "./placeholder-images.ts";

/** Nothing is known of the kubelets of a new environment, so its pods count as running. */
function runningSpecsOf({ history, manifests, copy, surroundings = {} }: Change): PodSpec[] {
  if (copy) {
    const copied = (copy.snapshot.objects.get(pods.id) ?? []) as readonly Pod[];
    return copied.filter((pod) => isPodActive(pod) && pod.status.startTime).map(({ spec }) => spec);
  }
  const { isNew, uncompared = [] } = surroundings;
  return [...history, ...(isNew ? manifests : uncompared)].flatMap(
    (manifest) => podSpecOf(withDecodableValues(manifest)) ?? [],
  );
}

/** `whole` is the change of which `given` is a part. A sysctl that any of its workloads runs with is allowed. */
export function nodeRulesOf(given: Change, whole: Change, minor: number) {
  const sysctls = distinct(runningSpecsOf(whole).flatMap(sysctlsOf)).filter((name) => !isSafeSysctl(name, minor));
  const images = placeholderImagesOf(given);
  const nodeRules: Partial<NodeRules> = { allowedUnsafeSysctls: sysctls, placeholderImages: images };
  const assumptions = [
    sysctls.length > 0 && `Every node is taken to allow ${listed(sysctls)}.`,
    images.size > 0 && `Malformed image names that a pipeline is taken to complete: ${listed([...images])}.`,
  ].filter((text) => text !== false);
  return { nodeRules, assumptions };
}
