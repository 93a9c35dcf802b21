// Sends the same objects, sound and mutated, to Wherry and to the reference, and compares the answers.
//
//   DIFFERENTIAL_VOLUME=10   ten times as many mutations
//   DIFFERENTIAL_SEED=2      other mutations
//   KUBE_VERSION=1.37        another release, with the gates of FEATURE_GATES if that is set
//   DIFFERENTIAL_RECORD=1    rewrite the release's recording
import { afterAll, beforeAll, expect, test } from "vitest";
import { fnv32, seededRandom } from "../../../src/model/interfaces/random.ts";
import { existsIn } from "../../../src/model/release/versioned.ts";
import { testedRelease } from "../../support/reference.ts";
import { differences } from "./answers.ts";
import { hasCorpus, readCorpus } from "./corpus.ts";
import { knownDifferences } from "./known-differences.ts";
import { type Recording, summaryOf, writeRecording } from "./recording.ts";
import { type Server, startReference, startWherry } from "./servers.ts";
import { prepareServer, readSeeds, stepsFor, Trial, titleOf } from "./trials.ts";

const { DIFFERENTIAL_VOLUME = "1", DIFFERENTIAL_SEED = "1", DIFFERENTIAL_RECORD } = process.env;
const TIMEOUT_MS = 3_600_000;
/**
 * Upstream walks maps in a random order. If only the order of causes differs, it is asked again up to this many times.
 */
const ASKS_MAX = 200;
const RECORDED_SHARE = 0.3;

let wherry: Server;
let reference: Server;
const recording: Recording = {};
const tally = new Map<string, number>();
const count = (what: string) => tally.set(what, (tally.get(what) ?? 0) + 1);

beforeAll(async () => {
  [wherry, reference] = [await startWherry(), await startReference()];
  await Promise.all([wherry, reference].map(prepareServer));
}, TIMEOUT_MS);

afterAll(async () => {
  await Promise.all([wherry?.stop(), reference?.stop()]);
  if (DIFFERENTIAL_RECORD) writeRecording(recording);
  console.log([...tally].map(([what, times]) => `${times} ${what}`).join("\n"));
});

const inAnyOrder = (answer) => ({
  ...answer,
  causes: answer.causes?.toSorted(),
  warnings: answer.warnings?.toSorted(),
});

async function compare(object, volume: number) {
  const title = titleOf(object);
  const random = seededRandom(fnv32(DIFFERENTIAL_SEED + title));
  const ours = new Trial(wherry, object);
  const theirs = new Trial(reference, object);
  const faults: string[] = [];
  const sample: Recording[string] = [];
  for (const step of stepsFor(object, volume * Number(DIFFERENTIAL_VOLUME), random)) {
    let [expected, actual] = await Promise.all([theirs.take(step), ours.take(step)]);
    const isReordered = () =>
      differences(actual, expected).length > 0 && differences(inAnyOrder(actual), inAnyOrder(expected)).length === 0;
    // From 1.37 another order is a known difference, which asking again would not remove.
    for (let asks = 1; testedRelease.minor < 37 && asks < ASKS_MAX && step[1] && isReordered(); asks++)
      expected = await theirs.take(step);

    const found = differences(actual, expected);
    const comparison = { kind: object.kind, step, wherry: actual, reference: expected };
    const known = found.length > 0 && knownDifferences.find(({ explains }) => explains(comparison))?.reason;
    count(
      found.length === 0
        ? `equal, ${expected.code < 400 ? "accepted" : "refused"}`
        : known
          ? `known: ${known}`
          : "different",
    );
    if (found.length > 0 && !known) faults.push(`${title} ${JSON.stringify(step)} => ${found.slice(0, 3).join("; ")}`);
    const isSampled = !step[1]?.length || random.below(1000) < RECORDED_SHARE * 1000;
    if (isSampled && !known) sample.push([step, summaryOf(expected)]);
  }
  return { faults, sample };
}

test.for(readSeeds().map((seed) => [titleOf(seed), seed]))(
  "seed %s",
  { timeout: TIMEOUT_MS },
  async ([title, seed]) => {
    const { faults, sample } = await compare(seed, 10);
    recording[title] = sample;
    expect(faults.length, faults.join("\n")).toBe(0);
    // Each seed must be stored, or the rules for updates would go untested.
    expect(sample.find(([[action, mutations]]) => action === "create" && !mutations)?.[1][0]).toBe(201);
  },
);

test.for(knownDifferences.filter((each) => existsIn(each, testedRelease.minor)))(
  "known difference: $reason",
  async ({ reason, explains, example }) => {
    const { seed, before = [], step } = example;
    const found = typeof seed === "string" && readSeeds().find((each) => titleOf(each) === seed);
    // The object of the seed, or of another example, may still be held by a finalizer.
    const object = found ? { ...found, metadata: { ...found.metadata, name: `known-${fnv32(reason)}` } } : seed;
    async function answerFrom(server: Server) {
      const trial = new Trial(server, object);
      if (step[0] === "create") return trial.take(step);
      for (const earlier of [["create"], ...before]) await trial.take(earlier);
      return trial.take(step).finally(() => trial.take(["delete"]));
    }
    const answers = { wherry: await answerFrom(wherry), reference: await answerFrom(reference) };
    const briefly = ({ code, causes = [] }) => [code, ...causes];
    expect([briefly(answers.wherry), briefly(answers.reference)]).toEqual([example.wherry, example.reference]);
    expect(explains({ kind: object.kind, step, ...answers })).toBe(true);
    // The rule must not excuse just any answer from Wherry.
    for (const other of [{ code: 500 }, { code: 422, causes: ["spec.other Invalid"] }]) {
      expect(explains({ kind: object.kind, step, ...answers, wherry: other })).toBe(false);
    }
  },
);

test.skipIf(!hasCorpus)("the corpus of manifests and charts", { timeout: TIMEOUT_MS }, async () => {
  const objects = readCorpus();
  const faults: string[] = [];
  for (const object of objects) {
    // A huge object is mostly one long string, so it gets no more mutations than a small one.
    const volume = 0.4 * Math.min(1, 2000 / JSON.stringify(object).length);
    faults.push(...(await compare(object, volume)).faults);
    count("objects of the corpus");
  }
  expect(objects).not.toEqual([]);
  expect(faults.length, faults.join("\n")).toBe(0);
});
