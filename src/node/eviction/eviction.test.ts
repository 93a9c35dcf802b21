import { expect, test } from "vitest";
import { parseThresholds } from "../../model/settings/eviction-thresholds.ts";
import { VirtualClock } from "../../time/virtual-clock.ts";
import { Evictor } from "./evictor.ts";
import { findShortages } from "./signals.ts";
import { refusalUnder } from "./verdicts.ts";

const MIB = 2 ** 20;

function pod(name, { priority = 0, request = undefined, usedMib }) {
  const containers = [{ name: "app", resources: { requests: request && { memory: request } } }];
  return { metadata: { name, uid: name }, spec: { priority, containers }, status: {}, usedMib };
}

/** A host that is short of memory while its pods use more than `roomMib`. */
async function startEvictor(roomMib, pods, whileMeasuring = () => {}) {
  const clock = new VirtualClock(0);
  const running = new Set(pods);
  const removed = [];
  const usedMib = () => [...running].reduce((sum, each) => sum + each.usedMib, 0);
  const evictor = new Evictor({
    clock,
    signal: new AbortController().signal,
    reportError: (_, error) => expect.soft(error).toBeUndefined(),
    ownPods: () => pods,
    findShortages: async () =>
      usedMib() > roomMib ? [{ signal: "memory.available", available: 50 * MIB, threshold: 100 * MIB }] : [],
    async measure(some) {
      whileMeasuring();
      return some.map((each) => ({
        pod: each,
        containers: new Map([["app", each.usedMib * MIB]]),
        volumes: new Map(),
      }));
    },
    async removePod(each) {
      running.delete(each);
      removed.push(each.metadata.name);
    },
    wake() {},
    onPressureChange() {},
  });
  evictor.start();
  await clock.advance(60_000);
  return { clock, evictor, removed };
}

const pods = [
  pod("critical", { priority: 2_000_000_000, usedMib: 500 }),
  pod("within", { priority: -1, request: "200Mi", usedMib: 100 }),
  pod("important", { priority: 10, usedMib: 300 }),
  pod("slightly", { request: "190Mi", usedMib: 200 }),
  pod("far", { request: "10Mi", usedMib: 100 }),
];

test("pods over their requests go first, by priority and then by excess, and a critical one never", async () => {
  const { evictor, removed } = await startEvictor(0, pods);
  expect(removed).toEqual(["far", "slightly", "important", "within"]);
  expect(evictor.evictionOf(pods[4]).message).toBe(
    "The node was low on resource: memory. Threshold quantity: 100Mi, available: 50Mi. " +
      "Container app was using 100Mi, request is 10Mi, has larger consumption of memory. ",
  );
});

test("eviction ends with the shortage, and the pressure five minutes later", async () => {
  const { clock, evictor, removed } = await startEvictor(1_100, pods);
  expect([removed, evictor.pressures]).toEqual([["far"], ["MemoryPressure"]]);
  await clock.advance(230_000);
  expect(evictor.pressures).toEqual(["MemoryPressure"]);
  await clock.advance(20_000);
  expect(evictor.pressures).toEqual([]);
});

test("a pod that finishes while it is measured is not evicted, and keeps its logs", async () => {
  const own = [pod("task", { usedMib: 100 })];
  const finish = () => own.fill({ ...own[0], status: { phase: "Succeeded" } });
  const { evictor, removed } = await startEvictor(0, own, finish);
  expect([removed, evictor.evictionOf(own[0])]).toEqual([[], undefined]);
});

test.for([
  ["MemoryPressure", "BestEffort", {}, true],
  ["MemoryPressure", "BestEffort", { tolerations: [{ operator: "Exists" }] }, false],
  ["MemoryPressure", "Burstable", {}, false],
  ["DiskPressure", "Guaranteed", { tolerations: [{ operator: "Exists" }] }, true],
  ["DiskPressure", "BestEffort", { priority: 2_000_000_000 }, false],
])("under %s, a %s pod with %j is refused: %s", ([pressure, qosClass, spec, isRefused]) => {
  expect(refusalUnder([pressure], { spec, status: { qosClass } }) !== undefined).toBe(isRefused);
});

test("thresholds are amounts or percentages, and a mistake in one is named", async () => {
  const none = "nodefs.available<0,nodefs.inodesFree<0%,imagefs.available<0,imagefs.inodesFree<0";
  const shortages = await findShortages(
    { nodefs: ".", imagefs: "." },
    parseThresholds(`${none}, memory.available < 1Pi`),
  );
  expect(shortages).toMatchObject([{ signal: "memory.available", threshold: 2 ** 50 }]);
  for (const text of ["", "memory<1Gi", "nodefs.available<5GB", "nodefs.available<-1", "nodefs.available<100%"])
    expect(() => parseThresholds(text)).toThrow(`${JSON.stringify(text)} is not SIGNAL<AMOUNT`);
});
