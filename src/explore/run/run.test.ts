import { expect, onTestFinished, test } from "vitest";
import { IgnoredFields } from "../outcome/ignored-fields.ts";
import { Run } from "./run.ts";

const never = () => new Promise(() => {});

/** A cluster that an operator's loop keeps from settling, and so from winding its clock. */
function busyScenario(signal) {
  const cluster = { records: { subscribe() {} }, storage: { revision: 1 }, simulation: { advance: never } };
  return {
    origin: { fork: async () => ({ cluster, kubeconfig: "", settle: never, stop: async () => {} }) },
    steps: [{ action: "advance", durationMs: 1 }],
    command: ["sleep", "60"],
    ignored: new IgnoredFields([]),
    quietMs: 60_000,
    signal,
  };
}

test("an operator's writes are counted while the cluster does not settle", async () => {
  const waited = await Run.use(busyScenario(new AbortController().signal), (run) => {
    const loop = setInterval(() => run.trace.operatorWrites++, 1);
    onTestFinished(() => clearInterval(loop));
    return run.wait({ patienceMs: 60_000, writesMax: 5, restartsMax: 0 });
  });
  expect(waited).toBe("restless");
});

test("a run can be stopped while it winds the clock", async () => {
  const stopping = new AbortController();
  const running = Run.use(busyScenario(stopping.signal), (run) => {
    const winding = run.performStep(1);
    stopping.abort(new Error("out of time"));
    return winding;
  });
  await expect(running).rejects.toThrow("out of time");
});
