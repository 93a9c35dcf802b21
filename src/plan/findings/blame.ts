// Names and locates the part of the change that had an effect on another object.

import { formatPath, type Path } from "../../model/schema/decode-error.ts";
import { startsWith } from "../../model/values/paths.ts";
import { qualifiedKindOf } from "../../workloads/group-kind.ts";
import { workloadResourceOf } from "../../workloads/workload.ts";
import type { SandboxApplyResult } from "../apply/apply-result.ts";
import type { Difference } from "../diff/differences.ts";
import type { ManifestLocation } from "./finding.ts";

const fieldsThatAffectPods =
  /^spec\.(template|replicas|ordinals|paused|suspend|parallelism|updateStrategy\.(type|.*partition))/;

/** The changed fields of a workload that make its controller create or delete pods. */
export const pathsThatAffectPods = (differences: readonly Difference[]) =>
  differences.map(({ path }) => path).filter((path) => fieldsThatAffectPods.test(formatPath(path)));

/** The deepest field that holds all of these fields. It is the whole object if there are none. */
export function commonParentOf([first = [], ...others]: readonly Path[]): Path {
  const depth = first.findIndex((step, index) => others.some((other) => other[index] !== step));
  return depth < 0 ? first : first.slice(0, depth);
}

function effectivePathsOf({ desired, differences }: SandboxApplyResult): Path[] {
  if (workloadResourceOf(desired.manifest.object)) return pathsThatAffectPods(differences);
  return differences.map(({ path }) => path).filter((path) => !startsWith(path, ["metadata", "annotations"]));
}

/** A phrase such as `the deletion of ConfigMap owner` or `spec.replicas of Deployment batch`. */
export function describeOrigin(origin: SandboxApplyResult, path = locateOrigin(origin).path): string {
  const { action, desired, stored } = origin;
  const title = `${qualifiedKindOf(desired.manifest.object)} ${stored?.metadata.name ?? desired.name}`;
  if (action !== "update") return `the ${action === "create" ? "creation" : "deletion"} of ${title}`;
  return `${formatPath(path) || "the update"} of ${title}`;
}

/** Points at the origin's changed fields. If some of them are under a key in `keys`, the first such key decides. */
export function locateOrigin(origin: SandboxApplyResult, keys: readonly string[] = []): ManifestLocation {
  const paths = effectivePathsOf(origin);
  const relevant = keys.map((key) => paths.filter((path) => path.includes(key))).find(({ length }) => length > 0);
  return { manifest: origin.desired.manifest, path: commonParentOf(relevant ?? paths) };
}
