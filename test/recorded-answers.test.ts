// Replays what the reference answered in the differential test, which can record it afresh.
import { afterAll, beforeAll, expect, test } from "vitest";
import { readRecording, summaryOf } from "./compat/differential/recording.ts";
import { type Server, startWherry } from "./compat/differential/servers.ts";
import { prepareServer, readSeeds, Trial, titleOf } from "./compat/differential/trials.ts";

const recording = readRecording();
let wherry: Server;

beforeAll(async () => {
  wherry = await startWherry();
  await prepareServer(wherry);
});
afterAll(() => wherry.stop());

test.for(readSeeds().map((seed) => [titleOf(seed), seed]))(
  "%s is answered as upstream answers",
  async ([title, seed]) => {
    const trial = new Trial(wherry, seed);
    expect(recording[title].length).toBeGreaterThan(0);
    for (const [step, expected] of recording[title]) {
      expect(summaryOf(await trial.take(step)), JSON.stringify(step)).toEqual(expected);
    }
  },
);
