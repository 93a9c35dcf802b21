// Usage: npm run simulate -- COUNT [FIRST_SEED]
import { messageOf } from "../../src/model/meta/errors.ts";
import { simulateRaces } from "./races/races.ts";
import { simulate } from "./simulation.ts";

const [count = 1_000, firstSeed = 1, ...extra] = process.argv.slice(2).map(Number);
if (!Number.isSafeInteger(count) || count < 1 || !Number.isSafeInteger(firstSeed) || extra.length > 0) {
  console.error("usage: npm run simulate -- COUNT [FIRST_SEED]");
  process.exit(2);
}

try {
  for (let done = 1; done <= count; done++) {
    const seed = firstSeed + done - 1;
    const trace = [...(await simulate(seed)), ...(await simulateRaces(seed))];
    if (count === 1) console.log(trace.join("\n"));
    if (done % 500 === 0 || done === count) console.log(`${done} of ${count} seeds passed`);
  }
} catch (error) {
  console.error(messageOf(error));
  process.exitCode = 1;
}
