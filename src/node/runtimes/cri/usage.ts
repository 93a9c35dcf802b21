import { cpus, freemem, totalmem } from "node:os";
import type { ResourceList } from "../../../model/meta/object.ts";
import { repeat } from "../../repeat.ts";
import type { CriContext } from "./context.ts";
import { listStats } from "./stats.ts";

const SAMPLE_MS = 5_000;

type Counter = { readonly atNs: number; readonly usedNs: number };

/** What the containers and the host use, from samples a few seconds apart. */
export class UsageMeter {
  /** The usage of each container, keyed by container id. */
  containers = new Map<string, ResourceList>();
  host: ResourceList | undefined;
  #counters = new Map<string, Counter>();

  constructor(context: CriContext) {
    repeat(context, "measuring usage", SAMPLE_MS, () => this.#sample(context));
  }

  async #sample(context: CriContext): Promise<void> {
    const stats = await listStats(context);
    const earlier = this.#counters;
    const counters = new Map<string, Counter>();
    const usageOf = (id: string, now: Counter, bytes: number): ResourceList => {
      const { atNs, usedNs } = earlier.get(id) ?? now;
      const cores = now.atNs > atNs ? Math.max(now.usedNs - usedNs, 0) / (now.atNs - atNs) : 0;
      counters.set(id, now);
      return { cpu: `${Math.round(cores * 1e9)}n`, memory: `${Math.ceil(bytes / 1024)}Ki` };
    };
    this.containers = new Map(
      stats.map(({ attributes: { id = "" } = {}, cpu, memory }) => {
        const counter = { atNs: cpu?.timestamp ?? 0, usedNs: cpu?.usageCoreNanoSeconds?.value ?? 0 };
        return [id, usageOf(id, counter, memory?.workingSetBytes?.value ?? 0)];
      }),
    );
    const busyMs = cpus().reduce((sum, { times }) => sum + times.user + times.nice + times.sys + times.irq, 0);
    this.host = usageOf("host", { atNs: context.clock.now() * 1e6, usedNs: busyMs * 1e6 }, totalmem() - freemem());
    this.#counters = counters;
  }
}
