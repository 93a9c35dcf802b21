import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";

export interface Cgroups {
  /** Whether the host has cgroup v2 alone. */
  readonly isUnified: boolean;
  /** Without swap accounting, a container that is given a limit on swap does not start. */
  readonly accountsSwap: boolean;
}

export function inspectCgroups(root = "/sys/fs/cgroup"): Cgroups {
  if (!existsSync(join(root, "cgroup.controllers")))
    return { isUnified: false, accountsSwap: existsSync(join(root, "memory/memory.memsw.limit_in_bytes")) };
  // The machine's root group has no limits, so the groups below it are asked too.
  const accountsSwap = [".", ...readdirSync(root)].some((group) => existsSync(join(root, group, "memory.swap.max")));
  return { isUnified: true, accountsSwap };
}
