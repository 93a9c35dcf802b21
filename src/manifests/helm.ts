import { builtInResources } from "../model/generated/resources.ts";
import type { Resource } from "../model/meta/resource.ts";
import { kubernetesVersion } from "../model/meta/version.ts";

/** Returns the flags that fill `.Capabilities` for `helm template`, which by itself knows no kinds. */
export function capabilityFlags(served: readonly Resource[] = builtInResources): string[] {
  const names = new Set(served.flatMap(({ apiVersion, kind }) => [apiVersion, `${apiVersion}/${kind}`]));
  return [
    `--kube-version=${kubernetesVersion.gitVersion.replace(/[+-].*/, "")}`,
    `--api-versions=${[...names].join()}`,
  ];
}
