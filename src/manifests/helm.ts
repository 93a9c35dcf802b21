import type { ApiType } from "../model/release/api-versions.ts";
import { servedTypesOf } from "../model/release/api-versions.ts";
import { releaseNearest } from "../model/release/release.ts";

/** Linux refuses an argument of more than 128 KiB, which the kinds of about 2,000 definitions fill. */
const NAMES_PER_FLAG = 300;

/** Returns the flags that fill `.Capabilities` for `helm template`, which by itself knows no kinds. */
export function capabilityFlags(minor: number | undefined, served?: readonly ApiType[]): string[] {
  const release = releaseNearest(minor);
  const gitVersion = minor === undefined || minor === release.minor ? release.gitVersion : `v1.${minor}.0`;
  const types = served ?? servedTypesOf(minor ?? release.minor);
  const names = [...new Set(types.flatMap(({ apiVersion, kind }) => [apiVersion, `${apiVersion}/${kind}`]))];
  const lists = Array.from({ length: Math.ceil(names.length / NAMES_PER_FLAG) }, (_, index) =>
    names.slice(index * NAMES_PER_FLAG, (index + 1) * NAMES_PER_FLAG),
  );
  return [`--kube-version=${gitVersion}`, ...lists.map((list) => `--api-versions=${list.join()}`)];
}
