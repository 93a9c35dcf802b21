// What the nodes of a sandbox let pass, because the real ones or the pipeline that deploys to them must.

import { pods } from "../../model/generated/resources.ts";
import type { Pod, PodSpec } from "../../model/generated/types.ts";
import { allContainers, isPodActive } from "../../model/kinds/pods.ts";
import { sysctlsOf } from "../../model/kinds/sysctls.ts";
import type { NodeRules } from "../../model/settings/node-rules.ts";
import { imageNameProblemOf } from "../../model/values/image.ts";
import { manifestIdOf, type RootManifest } from "../deployers/root.ts";
import { distinct } from "../grouping.ts";
import type { Change } from "../plan-request.ts";
import { podSpecOf } from "./needs.ts";

/** The marks of a variable that a pipeline fills in, as in `$TAG`, `<image>`, `{{tag}}`, `__TAG__` or `ko://app`. */
const variable = /[$<{%#]|__|^ko:\/\//;

const imagesOf = (spec: PodSpec | undefined) => (spec ? allContainers(spec) : []).map(({ image = "" }) => image);

/** A workload that ran with a malformed image name gets its real ones from a pipeline, also after the change. */
function placeholderImagesOf({ history, manifests }: Change): Set<string> {
  const malformedIn = (manifest: RootManifest) => imagesOf(podSpecOf(manifest)).filter(imageNameProblemOf);
  const earlier = history.filter((manifest) => malformedIn(manifest).length > 0);
  const ids = new Set(earlier.map(manifestIdOf));
  return new Set(
    [...earlier, ...manifests].flatMap((manifest) =>
      malformedIn(manifest).filter((image) => variable.test(image) || ids.has(manifestIdOf(manifest))),
    ),
  );
}

function runningSpecsOf({ history, copy }: Change): PodSpec[] {
  if (!copy) return history.flatMap((manifest) => podSpecOf(manifest) ?? []);
  const copied = (copy.snapshot.objects.get(pods.id) ?? []) as readonly Pod[];
  return copied.filter((pod) => isPodActive(pod) && pod.status.startTime).map(({ spec }) => spec);
}

/** `whole` is the change of which `given` is a part. A sysctl that any of its workloads runs with is allowed. */
export const nodeRulesOf = (given: Change, whole: Change): Partial<NodeRules> => ({
  allowedUnsafeSysctls: distinct(runningSpecsOf(whole).flatMap(sysctlsOf)),
  placeholderImages: placeholderImagesOf(given),
});
