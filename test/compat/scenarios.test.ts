// kubectl scripts whose transcripts upstream gave, played on Wherry and on each half of it.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { scratchFolder } from "../support/folders.ts";
import { start, up, wherry } from "../support/processes.ts";
import {
  freePorts,
  referenceFlags,
  referenceScript,
  testedRelease,
  toolsFolder,
  wherryFlags,
  withTools,
} from "../support/reference.ts";

const runner = "test/scenarios/run";
const timeout = 600_000;
const sinceOf = (path) => Number(/^# Since 1\.(\d+)\.$/m.exec(readFileSync(path, "utf8"))?.[1] ?? 0);
const scenariosIn = (folder) =>
  readdirSync(`test/scenarios/${folder}`).filter(
    (name) => name.endsWith(".sh") && sinceOf(`test/scenarios/${folder}/${name}`) <= testedRelease.minor,
  );

describe.each(["core", "api", "workloads", "reported"])("%s", (folder) => {
  test.concurrent.for(scenariosIn(folder))("%s", { timeout }, async (name, { expect, onTestFinished }) => {
    // The transcripts come from a cluster with no default storage class.
    const args = ["run", ...wherryFlags, "--no-addons", "--", runner, `test/scenarios/${folder}/${name}`];
    const { stdout, stderr } = await wherry(args, { ...withTools(), onTestFinished }).ended;
    expect(stdout + stderr).toBe(`ok ${folder}/${name.replace(".sh", "")}\n1 passed, 0 failed\n`);
  });
});

async function playCore(kubeconfig) {
  const { stdout } = await start(runner, ["test/scenarios/core"], withTools({ KUBECONFIG: kubeconfig })).ended;
  expect(stdout).toContain(`\n${scenariosIn("core").length} passed, 0 failed\n`);
}

test("upstream's controller manager and scheduler run against Wherry's API", { timeout }, async () => {
  const cluster = await up(["--memory", ...wherryFlags, "--controllers", "none"]);
  const flags = ["--kubeconfig", cluster.path, "--secure-port", "0"];
  for (const program of ["kube-controller-manager", "kube-scheduler"])
    start(join(toolsFolder(`1.${testedRelease.minor}`), program), flags);
  await playCore(cluster.path);
  cluster.child.kill("SIGINT");
  expect((await cluster.ended).stderr).toBe("");
});

test("Wherry's controllers, scheduler and nodes run against upstream's API", { timeout }, async () => {
  const folder = join(scratchFolder(), "reference");
  onTestFinished(() => void execFileSync(referenceScript, ["down", folder]));
  execFileSync(referenceScript, ["up", folder, ...referenceFlags, "--api-only", "--port", `${await freePorts()}`]);
  const controllers = wherry(["controllers", "--kubeconfig", join(folder, "kubeconfig")]);
  await controllers.printed(/running against/);
  await playCore(join(folder, "kubeconfig"));
  expect(controllers.output.stderr).toBe("");
});
