// Tests the built `wherry` command by running it as a user does.
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { workload } from "./support/cluster.ts";
import { scratchFolder } from "./support/folders.ts";
import { takenPort, up, wherry } from "./support/processes.ts";

const script = (code) => ["--", process.execPath, "-e", code];
const webPath = "/apis/apps/v1/namespaces/default/deployments/web";

test("run gives the command a cluster, keeps stdout for it, takes its status and cleans up", async () => {
  const { code, stdout, stderr } = await wherry([
    "run",
    "-f",
    "examples/workloads",
    ...script("console.log(process.env.KUBECONFIG); process.exit(7)"),
  ]).ended;
  expect([code, existsSync(stdout.trim())]).toEqual([7, false]);
  expect(stdout).toMatch(/^\S+kubeconfig\n$/);
  expect(stderr).toContain("deployment.apps/web created");
});

test("run forwards a signal, and says when there is no such command", async () => {
  const running = wherry(["run", ...script("setInterval(() => {}, 1000); console.log('waiting')")]);
  await running.printed(/waiting/);
  running.child.kill("SIGTERM");
  expect((await running.ended).code).toBe(143);
  expect(await wherry(["run", "--", "no-such-program"]).ended).toMatchObject({
    code: 127,
    stderr: "wherry: no-such-program: command not found\n",
  });
});

test("run points at the line of an object that is refused, and does not run the command", async () => {
  const file = join(scratchFolder(), "web.yaml");
  writeFileSync(file, "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: Upper\n");
  const { code, stdout, stderr } = await wherry(["run", "-f", file, ...script("console.log('ran')")]).ended;
  expect([code, stdout]).toEqual([1, ""]);
  expect(stderr).toContain(`${file}:4: ConfigMap "Upper" is invalid`);
});

test("up shows the tree converging, keeps its files private in the data folder, and stops on Ctrl-C", async () => {
  const home = scratchFolder();
  const cluster = await up(["-f", "examples/workloads"], { env: { XDG_DATA_HOME: home } });
  await cluster.printed(/^Deployment web: 4\/4 ready$/m);
  expect(cluster.output.stdout).toMatch(/^ {4}Pod web-\S+: Running on node-\d$/m);
  const folder = join(home, "wherry");
  expect(readdirSync(folder).filter((name) => statSync(join(folder, name)).mode & 0o077)).toEqual([]);
  cluster.child.kill("SIGINT");
  expect(await cluster.ended).toMatchObject({ code: 0, stderr: "" });
});

test("a cluster that is killed in mid-rollout finishes it after a restart, at the same address", async () => {
  const flags = ["--data-dir", join(scratchFolder(), "my data")];
  const web = (image) =>
    workload("Deployment", "web", { replicas: 8, image, annotations: { "sim.wherry/start-after": "400ms" } });
  const first = await up(flags);
  const status = async () => (await first.call("GET", webPath)).body.status;
  await first.call("POST", webPath.replace("/web", ""), { body: web("app:1") });
  await expect.poll(status, { timeout: 20_000 }).toMatchObject({ readyReplicas: 8 });
  // Each step now takes seconds, so the kill falls between two of them.
  const slow = { ...web("app:2"), spec: { ...web("app:2").spec, minReadySeconds: 3 } };
  await first.call("PUT", webPath, { body: slow });
  await expect
    .poll(status, { timeout: 20_000, interval: 5 })
    .toMatchObject({ observedGeneration: 2, updatedReplicas: expect.any(Number) });
  expect((await status()).updatedReplicas).toBeLessThan(8);
  first.child.kill("SIGKILL");
  await first.ended;

  expect((await up(flags)).kubeconfig).toBe(first.kubeconfig);
  await expect
    .poll(status, { timeout: 40_000 })
    .toMatchObject({ replicas: 8, updatedReplicas: 8, availableReplicas: 8 });
  const images = async () =>
    (await first.call("GET", "/api/v1/namespaces/default/pods")).body.items.map(({ spec }) => spec.containers[0].image);
  await expect.poll(images).toEqual(Array(8).fill("app:2"));
});

test("up reports a fault that nothing caught, and goes on serving", async () => {
  const fault = "data:text/javascript,process.on('SIGUSR2',()=>{throw%20Error('stray')})";
  const cluster = await up(["--memory"], { env: { NODE_OPTIONS: `--import=${fault}` } });
  cluster.child.kill("SIGUSR2");
  await expect.poll(() => cluster.output.stderr, { timeout: 20_000 }).toMatch(/unexpected fault.*stray/);
  expect((await cluster.call("GET", "/api/v1/nodes")).body.items).toHaveLength(3);
});

test("a busy port, a folder in use and someone else's kubeconfig each give one line", async () => {
  const port = await takenPort();
  const folder = scratchFolder();
  await up(["--data-dir", folder]);
  const theirs = join(folder, "config");
  writeFileSync(theirs, "current-context: production\n");
  for (const [flags, message] of [
    [["--memory", "--port", `${port}`], `port ${port} is in use`],
    [["--data-dir", folder], "is in use by another process"],
    [["--memory", "--kubeconfig", theirs], "was not written by Wherry"],
    [["--memory", "--controllers", "deploymnt"], 'there is no controller "deploymnt"'],
    [["--memory", "-f", join(folder, "absent.yaml")], "absent.yaml"],
  ]) {
    const { code, stdout, stderr } = await wherry(["up", ...flags]).ended;
    expect([code, stdout, stderr.split("\n")]).toEqual([1, "", [expect.stringContaining(message), ""]]);
  }
  expect(readFileSync(theirs, "utf8")).toBe("current-context: production\n");
});

test("controllers runs against another server, over HTTP", async () => {
  const server = await up(["--memory", "--controllers", "none", "--nodes", "0"]);
  const controllers = wherry(["controllers", "--kubeconfig", server.path, "--nodes", "0"]);
  await controllers.printed(/Ctrl-C/);
  await server.call("POST", webPath.replace("/web", ""), { body: workload("Deployment", "web", { replicas: 3 }) });
  await expect
    .poll(async () => (await server.call("GET", webPath)).body.status, { timeout: 20_000 })
    .toMatchObject({ updatedReplicas: 3 });
  controllers.child.kill("SIGINT");
  expect(await controllers.ended).toMatchObject({ code: 0, stderr: "" });
  server.child.kill("SIGINT");
  await server.ended;
});
