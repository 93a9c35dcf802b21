import { expect, test } from "vitest";
import { Learning } from "./learning.ts";
import { IgnoredFields } from "./outcome/ignored-fields.ts";

function takeFirstStep(runs, differsInOneOf) {
  const origin = { snapshot: { objects: new Map() } };
  const learning = new Learning({ origin, steps: [{ text: "a.yaml" }], ignored: new IgnoredFields([]) }, () => {});
  const difference = { type: "field", message: 'Store a has "x" in status.pick, and "y" without the fault' };
  for (let run = 1; run <= runs; run++) learning.addStepBeforeFault(1, run % differsInOneOf === 0 ? [difference] : []);
}

test("runs that often differ before their fault end the exploration, and rare ones do not", () => {
  expect(() => takeFirstStep(6, 2)).toThrow(/disagree after step 1 \(a.yaml\):\n.*status.pick, and "y" in other runs/);
  expect(() => takeFirstStep(2, 1)).not.toThrow();
  expect(() => takeFirstStep(100, 10)).not.toThrow();
});
