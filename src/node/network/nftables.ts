import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Environment } from "../../model/interfaces/environment.ts";
import { WorkQueue } from "../../reconcile/work-queue.ts";
import { runProgram } from "../programs.ts";

/** A firewall that reloads may flush every table, so the rules are also written when nothing has changed. */
export const REWRITE_MS = 30_000;

/** Declaring the table first makes deleting it safe where there is none. */
export const removalOf = (table: string) => `table ${table}\ndelete table ${table}\n`;

/**
 * Runs a script from a file, since nft 1.0.9 refuses a socket as its input, and Node's pipes are sockets. The file is in
 * /run, which has room even when the disk has none.
 */
export async function runNft(script: string, { isDryRun = false } = {}): Promise<void> {
  const folder = await mkdtemp("/run/wherry-");
  try {
    await writeFile(join(folder, "rules"), script);
    await runProgram("nft", [...(isDryRun ? ["--check"] : []), "--file", join(folder, "rules")]);
  } finally {
    await rm(folder, { recursive: true });
  }
}

/** Keeps one of the kernel's tables as `render` gives it. It stays when Wherry stops, as the containers do. */
export class RuleTable {
  readonly #environment: Environment;
  readonly #render: () => string;
  readonly #queue: WorkQueue;
  #loaded = { script: "", expiresAtMs: 0 };
  #loading: Promise<unknown> = Promise.resolve();

  constructor(name: string, environment: Environment, render: () => string) {
    this.#environment = environment;
    this.#render = render;
    this.#queue = new WorkQueue(name, environment, async () => {
      await this.load();
      return { wakeAtMs: this.#loaded.expiresAtMs };
    });
    this.#queue.start();
  }

  /** Asks for a load in the background. */
  readonly changed = (): void => this.#queue.add("rules");

  /** Resolves once the kernel has rules that are no older than this call. */
  load(): Promise<void> {
    const { clock } = this.#environment;
    const loading = this.#loading.then(async () => {
      const script = this.#render();
      if (script === this.#loaded.script && clock.now() < this.#loaded.expiresAtMs) return;
      await runNft(script);
      this.#loaded = { script, expiresAtMs: clock.now() + REWRITE_MS };
    });
    this.#loading = loading.catch(() => {});
    return loading;
  }
}
