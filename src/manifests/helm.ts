import type { Resource } from "../model/meta/resource.ts";
import { servedTypesOf } from "../model/release/api-versions.ts";
import { releaseNearest } from "../model/release/release.ts";

/** Returns the flags that fill `.Capabilities` for `helm template`, which by itself knows no kinds. */
export function capabilityFlags(minor: number | undefined, served?: readonly Resource[]): string[] {
  const release = releaseNearest(minor);
  const gitVersion = minor === undefined || minor === release.minor ? release.gitVersion : `v1.${minor}.0`;
  const names = new Set(
    (served ?? servedTypesOf(minor ?? release.minor)).flatMap(({ apiVersion, kind }) => [
      apiVersion,
      `${apiVersion}/${kind}`,
    ]),
  );
  return [`--kube-version=${gitVersion}`, `--api-versions=${[...names].join()}`];
}
