import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { scratchFolder } from "../support/folders.ts";
import { start, up, wherry } from "../support/processes.ts";
import { toolsFolder, withTools } from "../support/reference.ts";

const timeout = 300_000;

test("the Python client lists, watches and edits", { timeout }, async () => {
  const python = join(toolsFolder("clients"), "python3");
  const env = { TMPDIR: scratchFolder() };
  const { stdout, stderr } = await wherry(
    ["run", "-f", "examples/workloads/web.yaml", "--", python, "test/compat/python-client.py"],
    { env },
  ).ended;
  expect(stdout, stderr).toBe("nodes 3\nready web\nmode edited\ndelete Success\npods {'Running'}\n");
});

test("kubectl explains a field, and shows simulated usage", { timeout }, async () => {
  const script = [
    "kubectl explain deployment.spec.paused",
    "kubectl explain deployment.spec.paused --output plaintext-openapiv2",
    "kubectl run busy --image app:1 --annotations sim.wherry/cpu=250m --annotations sim.wherry/memory=64Mi",
    "kubectl wait --for condition=Ready pod/busy",
    "kubectl top pods",
    "kubectl top nodes",
  ];
  const { stdout, stderr } = await wherry(
    ["run", "--", "bash", "-ec", script.join("\n")],
    withTools({ HOME: scratchFolder() }),
  ).ended;
  expect(stderr).toBe("");
  expect(stdout.match(/Indicates that the deployment is paused/g)).toHaveLength(2);
  expect(stdout).toMatch(/^busy +250m +64Mi/m);
  expect(stdout).toMatch(/^node-\d +250m +0% +64Mi/m);
});

test("k9s lists, watches and edits in a terminal", { timeout }, async () => {
  const tools = toolsFolder("clients");
  const home = scratchFolder();
  const cluster = await up(["--memory", "-f", "examples/workloads/web.yaml"]);
  const editor = join(home, "editor");
  const log = join(home, "k9s.log");
  writeFileSync(editor, `#!/bin/sh\nsed -i 's/^  replicas: 4$/  replicas: 6/' "$1"\n`, { mode: 0o700 });
  writeFileSync(join(home, "config.yaml"), "k9s:\n  skipLatestRevCheck: true\n");
  const settings = {
    KUBECONFIG: cluster.path,
    HOME: home,
    K9S_CONFIG_DIR: home,
    EDITOR: editor,
    KUBE_EDITOR: editor,
    TERM: "xterm-256color",
  };
  const env = { ...process.env, ...withTools(settings).env };
  const tmux = (...args) => execFileSync(join(tools, "tmux"), ["-S", join(home, "tmux"), ...args], { env }).toString();
  const shows = (pattern) =>
    expect.poll(() => tmux("capture-pane", "-p"), { timeout: 60_000, interval: 200 }).toMatch(pattern);
  tmux(
    "new-session",
    "-d",
    "-x",
    "180",
    "-y",
    "50",
    join(tools, "k9s"),
    "--splashless",
    "--logFile",
    log,
    "-n",
    "default",
    "-c",
    "deployments",
  );
  onTestFinished(() => void tmux("kill-server"));

  await shows(/web +4\/4/);
  tmux("send-keys", "e");
  await shows(/web +6\/6/);
  tmux("send-keys", "Enter");
  await shows(/web-\S+ .*1\/1 +Running/);
  await start("kubectl", ["set", "image", "deployment/web", "nginx=nginx:does-not-exist"], { env }).ended;
  await shows(/ImagePullBackOff/);
  expect(
    readFileSync(log, "utf8")
      .split("\n")
      .filter((line) => line.includes("ERR")),
  ).toEqual([]);
  cluster.child.kill("SIGINT");
  expect((await cluster.ended).stderr).toBe("");
});

test.for(["true", "false"])("kubectl gets scripted replies to exec, with WebSockets %s", async (usesWebSockets) => {
  const { path } = await up(["--memory"]);
  const tools = withTools({ KUBECONFIG: path, KUBECTL_REMOTE_COMMAND_WEBSOCKETS: usesWebSockets });
  function kubectl(words, input = "") {
    const { child, ended } = start("kubectl", words, { ...tools, stdio: "pipe" });
    child.stdin.on("error", () => {}).end(input);
    return ended;
  }
  const long = "x".repeat(100_000);
  const replies = [
    { command: "cat *", stdout: long },
    { command: "false", stdout: "out\n", stderr: "err\n", exitCode: 3 },
  ];
  const metadata = { name: "db", annotations: { "sim.wherry/exec": JSON.stringify(replies) } };
  const pod = { apiVersion: "v1", kind: "Pod", metadata, spec: { containers: [{ name: "db", image: "db" }] } };
  await kubectl(["create", "-f", "-"], JSON.stringify(pod));
  await kubectl(["wait", "--for=condition=Ready", "pod/db"]);
  const exec = (line, input) => kubectl(["exec", "db", ...line.split(" ")], input);
  expect(await exec("-- cat file")).toEqual({ code: 0, stdout: long, stderr: "" });
  // The command ends before its input does, of which kubectl may complain on stderr.
  expect(await exec("-i -- cat -", long.repeat(10))).toMatchObject({ code: 0, stdout: long });
  expect(await exec("-- false")).toEqual({
    code: 3,
    stdout: "out\n",
    stderr: "err\ncommand terminated with exit code 3\n",
  });
  expect((await exec("-- ls -l")).stderr).toContain('has no reply for "ls -l"');
});
