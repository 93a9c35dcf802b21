import { expect, test } from "vitest";
import { pod, startCluster } from "../../test/support/cluster.ts";
import { events, pods } from "../model/generated/resources.ts";
import { isPodReady } from "../model/kinds/pods.ts";
import { findCondition } from "../model/meta/conditions.ts";
import { LocalStore } from "../store/local-store.ts";

const simulated = (settings, spec) =>
  pod("p", spec, {
    annotations: Object.fromEntries(Object.entries(settings).map(([key, value]) => [`sim.wherry/${key}`, value])),
  });
const isOomKilled = ({ terminated }) => terminated?.reason === "OOMKilled";
const stateOf = ({ state }) =>
  state.waiting?.reason ??
  (state.running ? "running" : `exit ${state.terminated.exitCode}${isOomKilled(state) ? " OOMKilled" : ""}`);
function summaryOf(object) {
  const { phase, containerStatuses } = object.status;
  const past = isOomKilled(containerStatuses[0].lastState) ? " after OOMKilled" : "";
  return `${phase} ${containerStatuses.map(stateOf)}${isPodReady(object) ? " ready" : ""}${past}`;
}

/** Each state that the pod went through, with the second at which it got there. */
function timelineOf(cluster, describe = summaryOf) {
  const states = cluster.history({ kind: "Pod" }).filter(({ object }) => object.status.containerStatuses);
  const lines = states.map(({ atMs, object, verb }) => [atMs / 1000, verb === "delete" ? "gone" : describe(object)]);
  return lines.filter(([, state], index) => state !== lines[index - 1]?.[1]).map((line) => line.join(": "));
}

const reasonsOf = async (cluster) => (await cluster.list(events)).map(({ reason }) => reason);
const never = { restartPolicy: "Never" };

test.each([
  ["starts at once", {}, {}, ["0: Running running ready"]],
  ["starts late", { "start-after": "2500ms" }, {}, ["0: Pending ContainerCreating", "2.5: Running running ready"]],
  ["is never ready", { ready: "false" }, {}, ["0: Running running"]],
  ["completes as a task", {}, never, ["0: Running running ready", "0: Succeeded exit 0"]],
  [
    "fails after a while",
    { "run-for": "3s", "exit-code": "2" },
    never,
    ["0: Running running ready", "3: Failed exit 2"],
  ],
  [
    "runs out of memory once",
    { "run-for": "3s", "oom-killed": "true", failures: "1" },
    {},
    ["0: Running running ready", "3: Running running ready after OOMKilled"],
  ],
  [
    "always runs out of memory",
    { "oom-killed": "true" },
    never,
    ["0: Running running ready", "0: Failed exit 137 OOMKilled"],
  ],
  [
    "outlives its deadline",
    { "run-for": "forever" },
    { ...never, activeDeadlineSeconds: 5 },
    ["0: Running running ready", "5: Failed exit 143"],
  ],
])("a pod that %s", async (_name, settings, spec, timeline) => {
  const cluster = await startCluster();
  await cluster.apply(simulated(settings, spec));
  await cluster.advance("1m");
  expect(timelineOf(cluster)).toEqual(timeline);
});

test("a crashing container restarts at once, and then backs off up to five minutes", async () => {
  const cluster = await startCluster();
  await cluster.apply(simulated({ "exit-code": "1" }));
  await cluster.advance("16m");
  const restarts = timelineOf(cluster, ({ status }) => status.containerStatuses[0].restartCount);
  expect(restarts).toEqual(["0: 0", "0: 1", "10: 2", "30: 3", "70: 4", "150: 5", "310: 6", "610: 7", "910: 8"]);
  const [status] = (await cluster.get(pods, "p")).status.containerStatuses;
  expect([stateOf(status), status.lastState.terminated.exitCode]).toEqual(["CrashLoopBackOff", 1]);
});

test("an image that cannot be pulled is tried again, and a new one is taken at once", async () => {
  const cluster = await startCluster();
  await cluster.apply(pod("p", { containers: [{ name: "main", image: "app:does-not-exist" }] }));
  await cluster.advance("15s");
  await cluster.apply(pod("p"));
  const attempt = (second) => [`${second}: Pending ErrImagePull`, `${second}: Pending ImagePullBackOff`];
  expect(timelineOf(cluster)).toEqual([...attempt(0), ...attempt(10), "15: Running running ready"]);
});

test.each([
  ["3s", 30, ["3: Succeeded exit 0", "3: gone"]],
  ["1m", 10, ["10: Failed exit 137", "10: gone"]],
])("a pod that takes %s to stop, with %d s of grace", async (stopAfter, gracePeriodSeconds, ending) => {
  const cluster = await startCluster();
  await cluster.apply(simulated({ "stop-after": stopAfter }));
  await cluster.delete(pods, "p", { gracePeriodSeconds });
  await cluster.advance("2m");
  expect(timelineOf(cluster)).toEqual(["0: Running running ready", ...ending]);
});

test("init containers run in order, and a sidecar runs until the task is done", async () => {
  const cluster = await startCluster();
  const initContainers = [
    { name: "first", image: "i:1" },
    { name: "side", image: "s:1", restartPolicy: "Always" },
    { name: "last", image: "i:1" },
  ];
  await cluster.apply(simulated({ "run-for": "2s" }, { ...never, initContainers }));
  await cluster.advance("5s");
  expect(
    timelineOf(cluster, ({ status }) =>
      [...status.initContainerStatuses, ...status.containerStatuses].map(stateOf).join(", "),
    ),
  ).toEqual([
    "0: running, PodInitializing, PodInitializing, PodInitializing",
    "0: exit 0, running, running, PodInitializing",
    "0: exit 0, running, exit 0, running",
    "2: exit 0, exit 0, exit 0, exit 0",
  ]);
  expect((await cluster.get(pods, "p")).status.phase).toBe("Succeeded");
});

test("a readiness gate holds a pod back until its condition is true", async () => {
  const cluster = await startCluster();
  await cluster.apply(pod("p", { readinessGates: [{ conditionType: "example.com/warm" }] }));
  expect(findCondition((await cluster.get(pods, "p")).status.conditions, "Ready").reason).toBe(
    "ReadinessGatesNotReady",
  );
  const conditions = [{ type: "example.com/warm", status: "True" }];
  await cluster.patch(pods, "p", { status: { conditions } }, { type: "strategic", subresource: "status" });
  expect(isPodReady(await cluster.get(pods, "p"))).toBe(true);
});

const volumes = [{ name: "settings", configMap: { name: "settings" } }];
const mounting = {
  volumes,
  containers: [{ name: "main", image: "app:1", volumeMounts: [{ name: "settings", mountPath: "/etc/app" }] }],
};
const reading = { containers: [{ name: "main", image: "app:1", envFrom: [{ configMapRef: { name: "settings" } }] }] };

test.each([
  [mounting, "FailedMount", "ContainerCreating"],
  [reading, "Failed", "CreateContainerConfigError"],
])("a missing ConfigMap holds the pod until it is there: %#", async (spec, reason, waiting) => {
  const cluster = await startCluster();
  await cluster.apply(pod("p", spec));
  expect(await reasonsOf(cluster)).toContain(reason);
  await cluster.advance("5s");
  await cluster.apply({ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "settings" } });
  expect(timelineOf(cluster)).toEqual([`0: Pending ${waiting}`, "5: Running running ready"]);
});

test("a volume that no container mounts holds nothing back", async () => {
  const cluster = await startCluster();
  await cluster.apply(pod("p", { volumes }));
  expect(timelineOf(cluster)).toEqual(["0: Running running ready"]);
  expect(await reasonsOf(cluster)).not.toContain("FailedMount");
});

test("a probe's initial delay counts if realistic", async () => {
  const cluster = await startCluster({ realistic: true });
  await cluster.apply(
    pod("p", {
      containers: [
        { name: "main", image: "app:1", readinessProbe: { tcpSocket: { port: 80 }, initialDelaySeconds: 7 } },
      ],
    }),
  );
  await cluster.advance("10s");
  expect(timelineOf(cluster)).toEqual(["0: Running running", "7: Running running ready"]);
});

test("a copy of the cluster carries on where the original was", async () => {
  const original = await startCluster();
  await original.apply(simulated({ "run-for": "10s" }, never));
  await original.advance("4s");
  const store = new LocalStore();
  await store.load(await original.store.snapshot());
  const copy = await startCluster({ store, startMs: original.clock.now(), seed: 2 });
  await copy.advance("1m");
  expect(timelineOf(copy)).toEqual(["6: Succeeded exit 0"]);
});
