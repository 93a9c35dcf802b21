// `wherry sim` and the library's promises about its process, through the built package.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { pod } from "./support/cluster.ts";
import { scratchFolder } from "./support/folders.ts";
import { start, up, wherry } from "./support/processes.ts";

const pods = "/api/v1/namespaces/default/pods";
const sim = ({ path }, ...args) => wherry(["sim", ...args], { env: { KUBECONFIG: path } }).ended;

test("sim fails a node and winds the clock, which stays ahead after a restart", async () => {
  const folder = scratchFolder();
  const behaviors = join(folder, "behaviors.yaml");
  writeFileSync(behaviors, "- image: app\n  startAfter: 5m\n");
  const flags = ["--data-dir", join(folder, "data"), "--behaviors", behaviors];
  const first = await up(flags);
  await first.call("POST", pods, { body: pod("slow", { nodeName: "node-1" }) });
  for (const words of ["node fail node-0", "node add spare"])
    expect((await sim(first, ...words.split(" "))).code).toBe(0);
  expect((await first.call("GET", `${pods}/slow`)).body.status.phase).toBe("Pending");
  expect((await sim(first, "clock", "advance", "10m")).stdout).toMatch(/^The cluster's time is now \d{4}-/);
  expect((await first.call("GET", `${pods}/slow`)).body.status.phase).toBe("Running");
  const { items } = (await first.call("GET", "/api/v1/nodes")).body;
  expect(items.map(({ status }) => status.conditions.find(({ type }) => type === "Ready").status)).toEqual([
    "Unknown",
    "True",
    "True",
    "True",
  ]);

  first.child.kill("SIGKILL");
  await first.ended;
  const { metadata } = (await (await up(flags)).call("POST", pods, { body: pod("later") })).body;
  expect(Date.parse(metadata.creationTimestamp)).toBeGreaterThan(Date.now() + 9 * 60_000);
});

const leaseOf = async ({ call }) =>
  (await call("GET", "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/node-0")).body;

test("a month passes with a few renewals of each Lease, and the nodes stay ready", async () => {
  const cluster = await up(["--memory"]);
  expect((await sim(cluster, "clock", "advance", "30d")).code).toBe(0);
  const { metadata, spec } = await leaseOf(cluster);
  expect(Number(metadata.resourceVersion)).toBeLessThan(1000);
  expect(spec.leaseDurationSeconds).toBe(40);
  expect((await cluster.call("GET", "/api/v1/events?fieldSelector=reason=NodeNotReady")).body.items).toEqual([]);
});

test("Ctrl-C stops the winding, and the clock stays where it has got to", async () => {
  const cluster = await up(["--memory"]);
  const template = { spec: { restartPolicy: "Never", containers: [{ name: "main", image: "task:1" }] } };
  const spec = { schedule: "* * * * *", concurrencyPolicy: "Replace", jobTemplate: { spec: { template } } };
  await cluster.call("POST", "/apis/batch/v1/namespaces/default/cronjobs", { body: { metadata: { name: "a" }, spec } });
  const winding = wherry(["sim", "clock", "advance", "300d"], { env: { KUBECONFIG: cluster.path } });
  const leaseSeconds = () =>
    expect.poll(async () => (await leaseOf(cluster)).spec?.leaseDurationSeconds, { timeout: 30_000 });
  await leaseSeconds().toBeGreaterThan(40);
  winding.child.kill("SIGINT");
  await leaseSeconds().toBe(40);
  const savedDays = async () =>
    (await cluster.call("GET", "/api/v1/namespaces/kube-system/configmaps/wherry-clock")).body.data.aheadMs /
    86_400_000;
  await expect.poll(savedDays, { timeout: 30_000 }).toBeLessThan(100);
});

test("sim is for administrators, and says what is wrong with a duration or a node", async () => {
  const cluster = await up(["--memory"]);
  const headers = { "impersonate-user": "developer" };
  for (const path of ["/sim/clock/advance?by=1m", "/sim/nodes/node-0/fail", "/sim/faults"]) {
    expect((await cluster.call("POST", path, { headers })).code).toBe(403);
  }
  expect(await sim(cluster, "clock", "advance", "soon")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("such as 90s"),
  });
  expect((await sim(cluster, "node", "fail", "node-9")).stderr).toBe('wherry: nodes "node-9" not found\n');
  expect((await sim(cluster, "node", "add", "node-0")).stderr).toBe('wherry: nodes "node-0" already exists\n');
});

test("sim fault injects, lists and clears faults", async () => {
  const cluster = await up(["--memory"]);
  const fault = (line) => sim(cluster, "fault", ...line.split(" "));
  const create = async (name) => (await cluster.call("POST", pods, { body: pod(name) })).code;
  expect((await fault("add lost-reply --kind Pod --verb create --nth 2 --times Infinity")).stdout).toBe("1\n");
  expect([await create("a"), await create("b"), await create("b"), await create("c")]).toEqual([201, 500, 409, 500]);
  expect(JSON.parse((await fault("list")).stdout)).toMatchObject([{ id: 1, error: "lost-reply", hits: 2 }]);
  expect((await fault("add 409 --kind pod")).stderr).toContain('did you mean "Pod"?');
  expect((await fault("clear 1")).stdout).toBe("Cleared 1 fault.\n");
  expect(await create("d")).toBe(201);
});

test("run tells envtest to use its cluster", async () => {
  const { stdout } = await wherry(["run", "--", process.execPath, "-p", "process.env.USE_EXISTING_CLUSTER"]).ended;
  expect(stdout).toBe("true\n");
});

test("a cluster opens no socket until it listens, and leaves no timer or handle when it stops", async () => {
  const script = `
    import { createCluster } from "./dist/index.js";
    const handles = () => [...new Set(process.getActiveResourcesInfo())].filter((type) => /TCP|Time|Immediate/.test(type)).sort();
    const cluster = await createCluster();
    await cluster.apply("examples/workloads");
    cluster.watch("Pod");
    const seen = [handles()];
    await cluster.listen();
    seen.push(handles());
    await cluster.stop();
    console.log(JSON.stringify([...seen, handles()]));`;
  const { stdout } = await start(process.execPath, ["--input-type=module", "-e", script]).ended;
  expect(JSON.parse(stdout)).toEqual([["Timeout"], ["TCPServerWrap", "Timeout"], []]);
});
