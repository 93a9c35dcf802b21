import { builtInResources } from "../model/generated/resources.ts";
import type { Resource } from "../model/meta/resource.ts";
import { kubernetesVersion } from "../model/meta/version.ts";

/** What `helm template` needs to answer a chart's questions about the cluster. By itself it knows of no kinds. */
export function capabilityFlags(served: readonly Resource[] = builtInResources): string[] {
  const names = new Set(served.flatMap(({ apiVersion, kind }) => [apiVersion, `${apiVersion}/${kind}`]));
  return [
    `--kube-version=${kubernetesVersion.gitVersion.replace(/[+-].*/, "")}`,
    `--api-versions=${[...names].join()}`,
  ];
}
