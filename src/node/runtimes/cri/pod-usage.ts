// Measures what pods use of memory and disk, for eviction.
import { existsSync, statSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import type { Pod } from "../../../model/generated/types.ts";
import type { Disks, Shortage } from "../../eviction/signals.ts";
import { resourceOf, type Usage } from "../../eviction/verdicts.ts";
import { ignoreAbsent } from "../../files.ts";
import { runProgram } from "../../programs.ts";
import { podFolderOf } from "./configs.ts";
import type { CriContext } from "./context.ts";
import type { ContainerStats } from "./generated/api.ts";
import { UID_LABEL } from "./labels.ts";
import { listStats } from "./stats.ts";

type Resource = ReturnType<typeof resourceOf>;

function addTo(amounts: Map<string, number>, name: string, amount: number): void {
  amounts.set(name, (amounts.get(name) ?? 0) + amount);
}

/** Gives each entry of a folder with the bytes or inodes that it takes. Volumes in memory are left out. */
async function measureEntries(folder: string, resource: Resource): Promise<[name: string, amount: number][]> {
  const deviceOf = (path: string) => statSync(path, { throwIfNoEntry: false })?.dev;
  const paths = ((await readdir(folder).catch(ignoreAbsent)) ?? [])
    .map((name) => join(folder, name))
    .filter((path) => deviceOf(path) === deviceOf(folder));
  if (paths.length === 0) return [];
  const unit = resource === "inodes" ? "--inodes" : "--block-size=1";
  const output = await runProgram("du", ["--summarize", "--one-file-system", unit, ...paths]).catch((error) => {
    // `du` fails if a file goes while it counts, and still prints the totals of the entries that are left.
    if (error.stdout || !paths.some((path) => existsSync(path))) return error.stdout as string;
    throw error;
  });
  return [...output.matchAll(/^(\d+)\t.*\/(.*)$/gm)].map(([, amount, name = ""]) => [name, Number(amount)]);
}

function amountIn({ memory, writableLayer }: ContainerStats, resource: Resource): number {
  if (resource === "memory") return memory?.workingSetBytes?.value ?? 0;
  return (resource === "inodes" ? writableLayer?.inodesUsed : writableLayer?.usedBytes)?.value ?? 0;
}

export async function measurePods(
  context: CriContext,
  disks: Disks,
  pods: readonly Pod[],
  shortage?: Shortage,
): Promise<Usage[]> {
  const resource = shortage ? resourceOf(shortage) : "ephemeral-storage";
  const isOneDisk = statSync(disks.nodefs).dev === statSync(disks.imagefs).dev;
  const counts = (disk: keyof Disks) => !shortage || isOneDisk || shortage.signal.startsWith(disk);
  const stats = resource === "memory" || counts("imagefs") ? await listStats(context) : [];
  const usages: Usage[] = [];
  for (const pod of pods) {
    const containers = new Map<string, number>();
    for (const each of stats.filter(({ attributes }) => attributes?.labels[UID_LABEL] === pod.metadata.uid))
      addTo(containers, each.attributes?.metadata?.name ?? "", amountIn(each, resource));
    const entriesOf = (name: string) =>
      resource !== "memory" && counts("nodefs")
        ? measureEntries(join(podFolderOf(context.host.folder, pod.metadata.uid), name), resource)
        : [];
    // A log's name begins with its container's, which has no dot.
    for (const [file, amount] of await entriesOf("logs")) addTo(containers, file.replace(/\..*/, ""), amount);
    usages.push({ pod, containers, volumes: new Map(await entriesOf("volumes")) });
  }
  return usages;
}
