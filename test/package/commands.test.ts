import { chmodSync, copyFileSync, cpSync, existsSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { beforeAll, describe, expect, test } from "vitest";
import { start } from "../support/processes.ts";
import { emptyProject, install, pack, run } from "./installed.ts";

const NOBODY = 65_534;

/** Makes a git repository of the checkout's present files, committed or not, without a build. Returns its URL. */
async function gitUrl(project) {
  const repository = join(project, "repository");
  const files = await run(".", "git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
  for (const file of files.split("\0").filter(existsSync)) cpSync(file, join(repository, file));
  const git = (...args) => run(repository, "git", ["-c", "user.name=test", "-c", "user.email=test@localhost", ...args]);
  await git("init");
  await git("add", ".");
  await git("commit", "--message", "Everything");
  return `git+${pathToFileURL(repository)}`;
}

/** Returns a PATH on which compilers fail, to show that installing needs no native build. */
function withoutCompilers(project) {
  const folder = join(project, "no-compilers");
  mkdirSync(folder);
  for (const name of ["cc", "c++", "gcc", "g++", "clang", "make", "python3"])
    writeFileSync(join(folder, name), "#!/bin/sh\nexit 1\n", { mode: 0o755 });
  return { PATH: `${folder}:${process.env.PATH}` };
}

describe.each([
  ["npm pack", pack],
  ["a git URL", gitUrl],
])("installed from %s", (_, sourceIn) => {
  const project = emptyProject();
  const program = join(project, "node_modules/.bin/wherry");
  const wherry = (...args) => run(project, program, args);

  beforeAll(async () => {
    await install(project, [await sourceIn(project)], withoutCompilers(project));
    cpSync("examples", join(project, "examples"), { recursive: true });
  }, 300_000);

  test("run, plan and migrate work", async () => {
    expect(await wherry("run", "-f", "examples/workloads", "--", "sh", "-c", 'cat "$KUBECONFIG"')).toContain(
      "https://",
    );
    expect(await wherry("plan", "-f", "examples/changes", "--from", "examples/workloads")).toContain("4 pods created");
    expect(await wherry("migrate", "examples/old")).toContain("+apiVersion: apps/v1");
  });

  test("envtest's stand-ins find their programs", async () => {
    const script = '"$TEST_ASSET_ETCD" --a 2>&1; "$TEST_ASSET_KUBE_APISERVER" --b 2>&1; true';
    expect(await wherry("envtest", "--", "sh", "-c", script)).toMatch(/--a is not supported.*--b is not supported/s);
  });

  test("the library works", async () => {
    const script = `import { createCluster } from "wherry";
      const cluster = await createCluster({ clock: "virtual" });
      await cluster.apply("examples/workloads");
      await cluster.clock.advance("1m");
      process.stdout.write(String((await cluster.get("Deployment", "web")).status.readyReplicas));
      await cluster.stop();`;
    expect(await run(project, process.execPath, ["--input-type=module", "-e", script])).toBe("4");
  });

  test("up keeps its data for a user who is not root", async () => {
    const home = join(project, "home");
    const node = join(project, "node");
    mkdirSync(home);
    chmodSync(home, 0o777);
    chmodSync(dirname(home), 0o755);
    // Root's own Node may lie in a folder that nobody else can enter.
    copyFileSync(process.execPath, node);
    const user = process.getuid() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
    const options = { ...user, cwd: project, env: { HOME: home, XDG_DATA_HOME: "" } };
    const cluster = start(node, [program, "up", "-f", "examples/workloads"], options);
    await cluster.printed(/^Deployment web: 4\/4 ready$/m);
    cluster.child.kill("SIGINT");
    expect(await cluster.ended).toMatchObject({ code: 0, stderr: "" });
    expect(statSync(join(home, ".local/share/wherry/wherry.db")).uid).toBeGreaterThan(0);
  });
});
