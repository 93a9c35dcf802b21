import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { callerOf } from "../support/caller.ts";

export const HEAP_MEGABYTES = 256;
const fullCollection = /Mark-Compact.*-> ([\d.]+) \(/;

/** `wherry up` on one data folder, which can be killed and started again. Any other end of it is a failure. */
export class Server {
  /** Counts the starts, so that a client can tell a kill from a fault. */
  generation = 0;
  kills = 0;
  ready: Promise<ReturnType<typeof callerOf>>;
  #child;
  #leastLiveMegabytes = Number.POSITIVE_INFINITY;
  readonly #folder: string;
  readonly #fail: (error: Error) => void;

  constructor(folder: string, fail: (error: Error) => void) {
    this.#folder = folder;
    this.#fail = fail;
    this.ready = this.#start();
  }

  async restart(): Promise<void> {
    this.kills++;
    this.ready = this.kill().then(() => this.#start());
    await this.ready;
  }

  async kill(): Promise<void> {
    this.generation++;
    this.#child.removeAllListeners("exit");
    if (this.#child.kill("SIGKILL")) await once(this.#child, "exit");
  }

  /** In megabytes. `live` is the least that a full collection has left since the last sample. */
  sample() {
    const resident = Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${this.#child.pid}/status`, "utf8"))[1]) / 1024;
    const sizes = readdirSync(this.#folder).map((name) => statSync(join(this.#folder, name)).size);
    const live = this.#leastLiveMegabytes;
    this.#leastLiveMegabytes = Number.POSITIVE_INFINITY;
    return { resident, live, files: sizes.reduce((sum, size) => sum + size, 0) / 2 ** 20 };
  }

  #start() {
    const nodeFlags = [`--max-old-space-size=${HEAP_MEGABYTES}`, "--trace-gc"];
    const child = spawn(process.execPath, [...nodeFlags, "dist/wherry.js", "up", "--data-dir", this.#folder], {
      stdio: ["ignore", "pipe", "pipe"],
    });
    this.#child = child;
    child.on("exit", (code, signal) => this.#fail(new Error(`the server ended with ${code ?? signal}`)));
    // Controllers report their refused writes while the budget is full, which the load brings about on purpose.
    createInterface({ input: child.stderr }).on(
      "line",
      (line) => line.includes("exceeded the memory limit") || console.error(line),
    );
    return new Promise<ReturnType<typeof callerOf>>((resolve) => {
      createInterface({ input: child.stdout }).on("line", (line) => {
        const [, live] = fullCollection.exec(line) ?? [];
        if (live) this.#leastLiveMegabytes = Math.min(this.#leastLiveMegabytes, Number(live));
        const [, kubeconfig] = /export KUBECONFIG='?(.+?)'?$/.exec(line) ?? [];
        if (kubeconfig) resolve(callerOf(readFileSync(kubeconfig, "utf8")));
      });
    });
  }
}
