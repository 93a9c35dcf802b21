// What someone meets who is new to the command, or makes a mistake with it.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "./support/folders.ts";
import { up, wherry } from "./support/processes.ts";

const configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n";
const thenExit = ["--", process.execPath, "-e", ""];

function folderWith(files) {
  const cwd = scratchFolder();
  for (const [name, content] of Object.entries(files)) writeFileSync(join(cwd, name), content);
  return { cwd, env: { XDG_DATA_HOME: cwd, KUBECONFIG: join(cwd, "absent") } };
}

async function* helpTexts(path = []) {
  const { stdout } = await wherry([...path, "--help"]).ended;
  yield [["wherry", ...path].join(" "), stdout];
  const [, list = ""] = /^Commands:\n(.*?)(\n\n|$(?!\n))/ms.exec(stdout) ?? [];
  for (const [, name] of list.matchAll(/^ {2}(?!help)(\w+)/gm)) yield* helpTexts([...path, name]);
}

test("every command's help has an example of that command", async () => {
  const commands = [];
  for await (const [command, help] of helpTexts()) {
    expect(help, command).toMatch(new RegExp(`^Examples?:\\n {2}(sudo )?${command}\\b`, "m"));
    commands.push(command);
  }
  expect(commands).toEqual(expect.arrayContaining(["wherry up", "wherry sim node fail", "wherry image load"]));
});

test.each([
  ["up --node 2", "Did you mean --nodes?"],
  ["migrate . --writ", "Did you mean --write?"],
  ["plan -f a.yaml --prun", "Did you mean --prune?"],
  ["migrat", "Did you mean migrate?"],
  ["up k8s", "wherry up -f k8s"],
  ["up --\x1b[2J", "--\\u001b[2J"],
  ["up --data-dir a.yaml/data", "a.yaml"],
  ["up --memory --kubeconfig a.yaml/config", "a.yaml"],
  ["up --memory --behaviors .", "this is a folder"],
  ["plan -f a.yaml --live", "absent"],
  ["migrate mac.yaml", "mac.yaml:1"],
  ["restore a.yaml", "a.yaml"],
  ["restore a.yaml --store etcd --etcd-endpoints 0.0.0.0:1", "--etcd-plaintext"],
  ["up --store etcd --etcd-endpoints 0.0.0.0:1", "--etcd-plaintext"],
])("%j is answered with advice, and no stack", async (line, advice) => {
  const files = { "a.yaml": configMap, "mac.yaml": configMap.replaceAll("\n", "\r") };
  const { code, stderr } = await wherry(line.split(" "), folderWith(files)).ended;
  expect(code).toBeGreaterThan(0);
  expect(stderr).toContain(advice);
  expect(stderr).not.toMatch(/^\s+at |[^\P{Cc}\n]/mu);
});

test("plan reads behaviours that PowerShell wrote, and counts the files that it passes over", async () => {
  const behaviors = Buffer.from("\ufeff- image: app\r\n  ready: false\r\n", "utf16le");
  const pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec: {containers: [{name: a, image: app}]}";
  const folder = folderWith({ "pod.yaml": pod, "behaviors.yaml": behaviors, "package.json": "{}" });
  const { stdout, stderr } = await wherry(["plan", "-f", ".", "--behaviors", "behaviors.yaml"], folder).ended;
  expect(stdout).toContain("is not ready");
  expect(stderr).toBe("wherry: passed over 2 files that are no manifests\n");
});

test("an object that is too large to apply is refused with the way round", async () => {
  const folder = folderWith({ "a.yaml": `${configMap}data:\n  a: ${"x".repeat(300_000)}\n` });
  const { stderr } = await wherry(["run", "-f", "a.yaml", ...thenExit], folder).ended;
  expect(stderr).toMatch(/^a.yaml:3: .*Too long.*kubectl apply --server-side/);
});

test("tokens and Secrets' values stay out of the output", async () => {
  const secret = (name, value) => `apiVersion: v1\nkind: Secret\nmetadata: {name: ${name}}\n${value}\n---\n`;
  const secrets = secret("a", "stringData: {a: hunter2}") + secret("B", "stringData: {a: hunter2}");
  const cluster = await up(["--memory", "-f", "a.yaml"], folderWith({ "a.yaml": secrets }));
  await cluster.printed(/Secret "B" is invalid/);
  const path = "/api/v1/namespaces/default/secrets";
  expect((await cluster.call("GET", path, { token: "hunter2" })).code).toBe(401);
  expect((await cluster.call("POST", path, { body: { data: { a: "hunter2!" } } })).code).toBe(400);
  cluster.child.kill("SIGINT");
  const { stdout, stderr } = await cluster.ended;
  expect(stdout + stderr).not.toMatch(/hunter2|aHVudGVyMg/);
});

test.each(["plan -f examples/changes", "migrate examples/old"])("%j honours NO_COLOR", async (line) => {
  const NODE_OPTIONS = "--import=data:text/javascript,process.stdout.isTTY=true";
  const isColoured = async (NO_COLOR) =>
    (await wherry(line.split(" "), { env: { NODE_OPTIONS, NO_COLOR, TERM: "xterm" } }).ended).stdout.includes("\x1b[");
  expect([await isColoured(""), await isColoured("1")]).toEqual([true, false]);
});
