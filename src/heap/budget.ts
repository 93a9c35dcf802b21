import { getHeapStatistics } from "node:v8";

const MIB = 2 ** 20;
/** What Wherry's code and tables take, whatever the cluster holds. */
const FIXED_BYTES = 40 * MIB;
/** The rest is left for requests in flight, and for the garbage collector to work in. */
const BUDGET_SHARE = 0.75;
/** V8's limit includes its young generation, in which nothing lasting is kept. It is at most this large by default. */
const YOUNG_BYTES_MAX = 192 * MIB;

function oldSpaceBytes(): number {
  const flags = [process.env.NODE_OPTIONS, ...process.execArgv].join(" ");
  const [, megabytes] = [...flags.matchAll(/--max[-_]old[-_]space[-_]size=(\d+)/g)].at(-1) ?? [];
  const limit = getHeapStatistics().heap_size_limit;
  return Number(megabytes) * MIB || limit - Math.min(YOUNG_BYTES_MAX, limit / 4);
}

/** How much of this process's heap a cluster may fill with its objects and their earlier versions. */
export const HEAP_BUDGET_BYTES = Math.floor(Math.max(oldSpaceBytes() - FIXED_BYTES, 8 * MIB) * BUDGET_SHARE);
