// The earlier manifests run in production, so the cluster there has every API and feature gate that they need.

import { builtInResources, horizontalPodAutoscalers } from "../../model/generated/resources.ts";
import { DEFAULT_MINOR, type ReleaseChoice } from "../../model/release/release.ts";
import { valueAt } from "../../model/values/paths.ts";
import { isOfResource } from "../../workloads/group-kind.ts";
import type { RootManifest } from "../deployers/root.ts";
import type { Change } from "../plan-request.ts";

export interface ImpliedRelease extends ReleaseChoice {
  readonly assumptions: readonly string[];
}

const scalesToZero = ({ object }: RootManifest) =>
  isOfResource(object, horizontalPodAutoscalers) && valueAt(object, ["spec", "minReplicas"]) === 0;

export function impliedReleaseOf({ history, kubeMinor, copy }: Change): ImpliedRelease {
  if (copy) return { minor: kubeMinor, assumptions: [] };
  const used = new Set(history.map(({ object }) => `${object.apiVersion} ${object.kind}`));
  const [newest] = builtInResources
    .filter(({ apiVersion, kind, since = 0 }) => since > DEFAULT_MINOR && used.has(`${apiVersion} ${kind}`))
    .sort((a, b) => (b.since ?? 0) - (a.since ?? 0));
  const needsGate = history.some(scalesToZero);
  return {
    minor: kubeMinor ?? newest?.since,
    featureGates: new Map(needsGate ? [["HPAScaleToZero", true]] : []),
    assumptions: [
      ...(newest && !kubeMinor
        ? [
            `The cluster runs Kubernetes 1.${newest.since}, since the start has a ${newest.kind} of ${newest.apiVersion}.`,
          ]
        : []),
      ...(needsGate ? ["Autoscalers may scale to zero, since one of the start does."] : []),
    ],
  };
}
