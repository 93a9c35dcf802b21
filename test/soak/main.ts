// Usage: npm run soak -- [MINUTES=30] [SEED=1]
// The server is killed in the first and the last sixth of the time. In between it runs on, so that a leak can grow.

import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { seededRandom } from "../../src/model/interfaces/random.ts";
import { type Client, clients } from "./load.ts";
import { Server } from "./server.ts";

const SAMPLE_INTERVAL_MS = 2_000;
/** A figure is flat if it rises by no more than this from one third of the time to the next. */
const RISE_MAX = 0.15;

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
  const thirds = [[], []];
  await server.ready;
  for (let at = progress(); at < 1; at = progress()) {
    await sleep(SAMPLE_INTERVAL_MS + random.below(100));
    const sample = server.sample();
    const third = thirds[Math.floor((at - 1 / 6) * 3)];
    if (third) third.push(sample);
    else if (random.below(10) === 0) await server.restart();
  }
  return thirds;
}

function checkFlat(what: string, [earlier, later]: number[]): void {
  console.log(`${what}: ${earlier.toFixed(0)} MB, and ${later.toFixed(0)} MB a third of the time later`);
  assert(Number.isFinite(earlier) && later <= earlier * (1 + RISE_MAX), `${what} is not flat`);
}

async function soak(): Promise<void> {
  const running = Object.values(clients).map((client, index) => repeat(client, seed * 1_000 + index));
  const [thirds, ...rounds] = await Promise.all([killAndSample(), ...running]);
  await server.restart();
  for (const { records } of Object.values(clients)) await records?.checkAll(await server.ready);

  for (const [index, name] of Object.keys(clients).entries()) console.log(`${name}: ${rounds[index]} rounds`);
  console.log(`${server.kills} kills, no abort, and nothing lost`);
  const ofEachThird = (figure, choose) => thirds.map((samples) => choose(...samples.map((sample) => sample[figure])));
  checkFlat("the least live heap", ofEachThird("live", Math.min));
  checkFlat("the most resident memory", ofEachThird("resident", Math.max));
  checkFlat("the largest size of the files", ofEachThird("files", Math.max));
  await server.kill();
  rmSync(folder, { recursive: true });
}

await soak().catch(fail);
