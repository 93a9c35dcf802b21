// Sorts roots into environments, each of which is one cluster and gets a plan of its own.

import { posix } from "node:path";
import { deepEqual } from "../../model/values/json.ts";
import { workloadResourceOf } from "../../workloads/workload.ts";
import { isHook } from "../deployers/hooks.ts";
import { manifestIdOf, type RootManifest } from "../deployers/root.ts";
import { distinct, groupedBy } from "../grouping.ts";
import type { RootNode } from "./root-node.ts";

export interface Environment {
  readonly name: string;
  readonly earlier: readonly RootNode[];
  readonly current: readonly RootNode[];
  /** The roots that are for no environment in particular, and may be applied to this one too. */
  readonly shared: readonly RootNode[];
}

type Definitions = ReadonlyMap<string, RootManifest>;

/** The roots that certainly go to one cluster: those of one entry point with one destination. */
interface Unit {
  readonly name: string;
  /** Units can share an environment only if they have the same cluster. */
  readonly cluster: string;
  readonly label: string | undefined;
  readonly earlier: RootNode[];
  readonly current: RootNode[];
  readonly old: Definitions;
  readonly new: Definitions;
}

function definitionsOf(nodes: readonly RootNode[]): Definitions {
  const manifests = nodes.flatMap((node) => node.manifests).filter((manifest) => !isHook(manifest));
  return new Map(manifests.map((manifest) => [manifestIdOf(manifest), manifest]));
}

/** Whether two sets define the same workload, or differ on some object, as the files of two environments do. */
function collide(a: Definitions, b: Definitions): boolean {
  const [few, many] = a.size < b.size ? [a, b] : [b, a];
  for (const [id, { object }] of few) {
    const other = many.get(id)?.object;
    if (other && (workloadResourceOf(object) || !deepEqual(object, other))) return true;
  }
  return false;
}

/**
 * Two units that shared a cluster at the start still do, so an object that the change puts in both is a duplicate. A
 * new folder is another environment if it repeats a workload, or most of what either holds.
 */
function areRivals(a: Unit, b: Unit): boolean {
  if (a.old.size > 0 && b.old.size > 0) return collide(a.old, b.old);
  const common = [...a.new].filter(([id]) => b.new.has(id)).map(([, { object }]) => object);
  const isMostlyCommon = 2 * common.length > Math.max(a.new.size, b.new.size);
  return common.some(workloadResourceOf) || (isMostlyCommon && collide(a.new, b.new));
}

/** The keys of the roots below one entry point that define the same workload as an earlier root there did. */
function rivalRootKeysIn(nodes: readonly RootNode[]): Set<string> {
  const owners = new Map<string, RootNode>();
  const rivals = new Set<string>();
  for (const node of nodes.filter(({ parent }) => parent)) {
    const workloads = node.manifests.filter((each) => workloadResourceOf(each.object) && !isHook(each));
    const ids = workloads.map((each) => [node.entry.key, node.destination, manifestIdOf(each)].join("\n"));
    if (ids.some((id) => owners.has(id))) rivals.add(node.key);
    else for (const id of ids) owners.set(id, node);
  }
  return rivals;
}

/** Whether Flux or Argo CD applies files of the repository through this root. */
export const isDeployedFromFiles = ({ parent, source }: RootNode) => parent !== undefined && source.inputs.length > 0;

function unitsOf(earlier: readonly RootNode[], current: readonly RootNode[], usesLabels: boolean): Unit[] {
  const rivals = rivalRootKeysIn(earlier);
  const rivalAbove = (node: RootNode | undefined): RootNode | undefined =>
    node && (rivals.has(node.key) ? node : rivalAbove(node.parent));
  const deployed = new Set([...earlier, ...current].filter(isDeployedFromFiles).map(({ entry }) => entry.key));
  const keyOf = (node: RootNode) => [node.entry.key, node.destination, rivalAbove(node)?.key].join("\n");
  const [old, now] = [groupedBy(earlier, keyOf), groupedBy(current, keyOf)];
  return [...groupedBy([...current, ...earlier], keyOf)].flatMap(([key, [first]]) => {
    if (!first) return [];
    const { entry, destination } = first;
    const label = destination ?? (usesLabels ? entry.label : undefined);
    const nodes = { earlier: old.get(key) ?? [], current: now.get(key) ?? [] };
    return {
      ...nodes,
      name: rivalAbove(first)?.root.title ?? destination ?? entry.key.replace(/\/flux-system$/, ""),
      cluster: [label, usesLabels && deployed.has(entry.key)].join("\n"),
      label,
      old: definitionsOf(nodes.earlier),
      new: definitionsOf(nodes.current),
    };
  });
}

function commonFolderOf([first = ".", ...others]: readonly string[]): string {
  let folder = first;
  while (folder !== "." && folder !== "/" && others.some((path) => !`${path}/`.startsWith(`${folder}/`)))
    folder = posix.dirname(folder);
  return folder;
}

function namesOf(groups: readonly (readonly Unit[])[]): string[] {
  const firstChoices = groups.map((units) => {
    const names = distinct(units.map(({ name }) => name));
    return names.length > 1 && units[0]?.label ? units[0].label : commonFolderOf(names);
  });
  return firstChoices.map((name, index) =>
    firstChoices.indexOf(name) === index
      ? name
      : (groups[index]?.[0]?.name ?? name) + (groups[index]?.[0]?.name === name ? ` (${index + 1})` : ""),
  );
}

/** `usesLabels` says whether a folder such as `staging` is an environment for its name alone. */
export function environmentsOf(
  earlier: readonly RootNode[],
  current: readonly RootNode[],
  usesLabels: boolean,
): Environment[] {
  const units = unitsOf(earlier, current, usesLabels);
  const groups: Unit[][] = [];
  const contested = new Set<Unit>();
  for (const unit of units) {
    const candidates = groups.filter(([first]) => first?.cluster === unit.cluster);
    const rivals = candidates.flat().filter((other) => areRivals(unit, other));
    if (rivals.length > 0) for (const each of [unit, ...rivals]) contested.add(each);
    const group = candidates.find((members) => !members.some((member) => rivals.includes(member)));
    if (!group?.push(unit)) groups.push([unit]);
  }
  const shared = units.filter((unit) => unit.label === undefined && !contested.has(unit));
  const names = namesOf(groups);
  return groups.map((members, index) => ({
    name: names[index] ?? "",
    earlier: members.flatMap((unit) => unit.earlier),
    current: members.flatMap((unit) => unit.current),
    shared: shared.filter((unit) => !members.includes(unit)).flatMap((unit) => unit.current),
  }));
}

/** Whether Flux or Argo CD applies most of the repository and none of this environment, which may then never be applied. */
export function isLeftAside({ earlier, current }: Environment, all: readonly RootNode[]): boolean {
  const countIn = (nodes: readonly RootNode[]) => nodes.reduce((sum, { manifests }) => sum + manifests.length, 0);
  const isUndeclared = [...earlier, ...current].every(({ parent, entry }) => !parent && !entry.isNamed);
  const deploying = new Set(all.filter(isDeployedFromFiles).map(({ entry }) => entry));
  return isUndeclared && 2 * countIn(all.filter(({ entry }) => deploying.has(entry))) > countIn(all);
}
