import { randomFillSync } from "node:crypto";
import type { Random } from "../model/interfaces/random.ts";
import { randomFromState } from "../model/interfaces/random.ts";

/** The counterpart of the real clock: names and uids that differ from run to run. */
export function unseededRandom(): Random {
  return randomFromState(randomFillSync(new Uint32Array(4)));
}
