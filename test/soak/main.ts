// Usage: npm run soak -- [MINUTES=30] [SEED=1]

import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { seededRandom } from "../../src/model/interfaces/random.ts";
import { type Client, clients } from "./load.ts";
import { Server } from "./server.ts";

const SAMPLE_INTERVAL_MS = 2_000;
/** A figure is flat if it rises by no more than this from the earlier phase to the later. */
const RISE_MAX = 0.15;
/** A phase for each tenth of the time. The server runs on through the middle ones, so that a leak can grow. */
const PHASES = ["kills", "warm-up", "earlier", "earlier", "earlier", "later", "later", "later", "kills", "kills"];

const [minutes = 30, seed = 1, ...extra] = process.argv.slice(2).map(Number);
if (!(minutes > 0) || !Number.isSafeInteger(seed) || extra.length > 0) {
  console.error("usage: npm run soak -- [MINUTES] [SEED]");
  process.exit(2);
}

const folder = mkdtempSync(join(tmpdir(), "wherry-soak-"));
const durationMs = minutes * 60_000;
const startMs = performance.now();
const progress = () => (performance.now() - startMs) / durationMs;

async function fail(error: unknown): Promise<never> {
  console.error(`after ${(progress() * minutes).toFixed(1)} minutes, with the data left in ${folder}:`, error);
  await server.kill();
  process.exit(1);
}

const server = new Server(folder, fail);

/** Returns the number of rounds. One that a kill cuts short does not count, but a wrong answer always fails the run. */
async function repeat({ round }: Client, clientSeed: number): Promise<number> {
  const random = seededRandom(clientSeed);
  let rounds = 0;
  while (progress() < 1) {
    const caller = await server.ready;
    const { generation } = server;
    try {
      await round(caller, random);
      rounds++;
    } catch (error) {
      if (error instanceof assert.AssertionError || server.generation === generation) throw error;
    }
  }
  return rounds;
}

async function killAndSample() {
  const random = seededRandom(seed);
  const samples = [];
  await server.ready;
  while (progress() < 1) {
    await sleep(SAMPLE_INTERVAL_MS + random.below(100));
    const phase = PHASES[Math.floor(progress() * PHASES.length)];
    samples.push({ phase, ...server.sample() });
    if (phase === "kills" && random.below(10) === 0) await server.restart();
  }
  return samples;
}

/** Prints a figure for both phases, and returns whether it is flat. */
function isFlat(what: string, samples, figure: string, choose): boolean {
  const [earlier, later] = ["earlier", "later"].map((wanted) =>
    choose(...samples.filter(({ phase }) => phase === wanted).map((sample) => sample[figure])),
  );
  console.log(`${what}: ${earlier.toFixed(0)} MB, and later ${later.toFixed(0)} MB`);
  return Number.isFinite(earlier) && later <= earlier * (1 + RISE_MAX);
}

async function soak(): Promise<void> {
  const running = Object.values(clients).map((client, index) => repeat(client, seed * 1_000 + index));
  const [samples, ...rounds] = await Promise.all([killAndSample(), ...running]);
  await server.restart();
  for (const { records } of Object.values(clients)) await records?.checkAll(await server.ready);

  for (const [index, name] of Object.keys(clients).entries()) console.log(`${name}: ${rounds[index]} rounds`);
  console.log(`${server.kills} kills, no abort, and nothing lost`);
  const verdicts = [
    isFlat("the least live heap", samples, "live", Math.min),
    isFlat("the most resident memory", samples, "resident", Math.max),
    isFlat("the largest size of the files", samples, "files", Math.max),
  ];
  assert(verdicts.every(Boolean), "a figure is not flat");
  await server.kill();
  rmSync(folder, { recursive: true });
}

await soak().catch(fail);
