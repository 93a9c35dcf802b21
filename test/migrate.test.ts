import { execFileSync, spawnSync } from "node:child_process";
import { chmodSync, lstatSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { HelmFailure } from "../src/migrate/charts.ts";
import { pods } from "../src/model/generated/resources.ts";
import { startCluster } from "./support/cluster.ts";
import { folderWith, migrated, oldDeployment } from "./support/migration.ts";
import { up, wherry, wherryPath } from "./support/processes.ts";

function repository(files) {
  const cwd = folderWith(files);
  return {
    cwd,
    read: (name, encoding = "utf8") => readFileSync(join(cwd, name), encoding),
    migrate: (args, env = {}) => wherry(["migrate", ...args], { cwd, env }).ended,
  };
}

const policy = "apiVersion: policy/v1beta1\nkind: PodSecurityPolicy\nmetadata: {name: a}\n";

test("git applies the diff, with the result that --write gives", async ({ skip }) => {
  const files = {
    "a b/é.yaml": oldDeployment().trimEnd(),
    'c"d.yml': `\ufeff${oldDeployment().replaceAll("\n", "\r\n")}`,
  };
  const patched = repository(files);
  const written = repository(files);
  const { code, stdout, stderr } = await patched.migrate(["."]);
  expect([code, patched.read("a b/é.yaml")]).toEqual([0, files["a b/é.yaml"]]);
  expect(stderr).toMatch(/are kept:\n.*maxSurge: 1 .*\n.*\nDefaults that change[\s\S]*unlimited -> 10/);
  try {
    execFileSync("git", ["apply"], { cwd: patched.cwd, input: stdout, stdio: "pipe" });
  } catch (error) {
    skip(error.code === "ENOENT", "git is not installed");
    throw error;
  }
  expect(await written.migrate([".", "--check"])).toMatchObject({ code: 1, stdout: "" });
  expect(await written.migrate([".", "--write"])).toMatchObject({ code: 0, stdout: "" });
  expect((await written.migrate([".", "--check"])).code).toBe(0);
  for (const name of Object.keys(files)) expect(patched.read(name)).toBe(written.read(name));
});

test("--write keeps modes, links and encodings, and passes over what git ignores", async () => {
  const old = oldDeployment();
  const { cwd, read, migrate } = repository({
    ".gitignore": "build/\n*.gen.yaml\n",
    "build/a.yaml": old,
    "k8s/.gitignore": "!kept.gen.yaml\n",
    "k8s/kept.gen.yaml": old,
    "k8s/other.gen.yaml": old,
    "k8s/latin.yaml": Buffer.from(`# é\n${old}`, "latin1"),
    "k8s/wide.yaml": Buffer.from(`\ufeff${old}`, "utf16le"),
    "tsconfig.json": "{ // no manifest\n}",
  });
  chmodSync(join(cwd, "k8s/latin.yaml"), 0o751);
  symlinkSync("k8s/latin.yaml", join(cwd, "link.yaml"));
  expect((await migrate([".", "--write"])).code).toBe(0);
  const { text } = await migrated(old);
  expect(["build/a.yaml", "k8s/other.gen.yaml", "k8s/kept.gen.yaml"].map((name) => read(name))).toEqual([
    old,
    old,
    text,
  ]);
  expect([read("k8s/latin.yaml", "latin1"), read("k8s/wide.yaml", "utf16le")]).toEqual([
    `# é\n${text}`,
    `\ufeff${text}`,
  ]);
  expect(lstatSync(join(cwd, "k8s/latin.yaml")).mode & 0o777).toBe(0o751);
  expect(lstatSync(join(cwd, "link.yaml")).isSymbolicLink()).toBe(true);
  expect(readdirSync(join(cwd, "k8s"))).toHaveLength(5);
});

test("exit statuses, and findings at the lines that the written file has", async () => {
  const { read, migrate } = repository({
    "a.yaml": `${oldDeployment()}---\n${policy.replace("name: a", 'name: "\\e[2J"')}`,
    "garbled/a.yaml": "a: [\n",
    "other/a.yaml": "--- !tagged\na: .inf\n",
    "broken/a.yaml": "apiVersion: v1\nkind: [\n",
  });
  expect(await migrate(["missing"])).toMatchObject({ code: 2, stderr: expect.stringContaining("no such file") });
  const checks = await Promise.all(["broken", "garbled", "other"].map((folder) => migrate([folder, "--check"])));
  expect(checks.map(({ code }) => code)).toEqual([2, 2, 0]);
  expect((await migrate([".", "--check", "--write"])).code).toBe(2);
  const { code, stderr } = await migrate(["a.yaml", "--write"]);
  const line = read("a.yaml").split("\n").indexOf("apiVersion: policy/v1beta1") + 1;
  expect([code, stderr]).toEqual([1, expect.stringContaining(`a.yaml:${line}: error: PodSecurityPolicy \\u001b[2J`)]);
});

test("- filters standard input", async () => {
  const running = wherry(["migrate", "-"], { stdio: "pipe" });
  const input = `${oldDeployment()}---\n${policy}`;
  running.child.stdin.end(input);
  expect(await running.ended).toMatchObject({ code: 1, stdout: (await migrated(input)).text });
});

test("JSON and SARIF reports", async () => {
  const { migrate } = repository({ "a b.yaml": `${oldDeployment()}---\n${policy}` });
  expect(JSON.parse((await migrate([".", "-o", "json"])).stdout)).toMatchObject({
    summary: { migrated: 1, reported: 1, errors: 1 },
    files: [{ file: "a b.yaml", objects: [{ migratedTo: "apps/v1" }, { outcome: "reported", line: 13 }] }],
  });
  const at = (startLine) => [{ physicalLocation: { artifactLocation: { uri: "a%20b.yaml" }, region: { startLine } } }];
  expect(JSON.parse((await migrate([".", "-o", "sarif"])).stdout).runs[0].results).toMatchObject([
    { ruleId: "removed-api", locations: at(1) },
    { ruleId: "no-successor", locations: at(13) },
  ]);
});

test("a file is a patch if a kustomization above it says so", async () => {
  const { read, migrate } = repository({
    "kustomization.yaml": "patchesStrategicMerge: [patches/web.yaml]\npatches: [{path: patches/port.json}]\n",
    "patches/web.yaml": oldDeployment(),
    "patches/port.json": '[{"op": "replace", "path": "/spec/backend/servicePort", "value": 1}]',
  });
  const { code, stderr } = await migrate(["patches", "--write"]);
  expect(read("patches/web.yaml")).toBe(oldDeployment().replace("extensions/v1beta1", "apps/v1"));
  expect([code, stderr]).toEqual([1, expect.stringContaining("port.json:1: error")]);
});

test("--live takes the selector that the cluster has", async () => {
  const grown = oldDeployment().replace("app: web", "app: web\n        tier: front");
  const { cwd, read, migrate } = repository({
    "old.yaml": oldDeployment(),
    "new.yaml": grown,
    "chart.yaml": oldDeployment().replace("name: web", "name: {{ .Release.Name }}"),
  });
  const cluster = await up(["--memory", "--legacy-apis", "-f", join(cwd, "old.yaml")]);
  await expect
    .poll(async () => (await cluster.call("GET", "/api/v1/pods")).body.items, { timeout: 20_000 })
    .toHaveLength(1);
  expect((await migrate(["new.yaml", "--live", "--write"], { KUBECONFIG: join(cwd, "none") })).code).toBe(2);
  expect((await migrate(["new.yaml", "--live", "--write"], { KUBECONFIG: cluster.path })).code).toBe(0);
  expect(read("new.yaml")).toContain("matchLabels:\n      app: web\n  strategy:");
  expect((await migrate(["chart.yaml", "--live"], { KUBECONFIG: cluster.path })).stderr).toContain("no plain name");
});

test.each([
  ["extensions/v1beta1", "Deployment"],
  ["extensions/v1beta1", "DaemonSet"],
  ["extensions/v1beta1", "ReplicaSet"],
  ["apps/v1beta1", "Deployment"],
  ["apps/v1beta1", "StatefulSet"],
])("a rehearsal with %s %s restarts no pod", async (apiVersion, kind) => {
  const old = oldDeployment().replace("extensions/v1beta1", apiVersion).replace("Deployment", kind);
  const cluster = await startCluster({ legacyApis: true });
  await cluster.apply(old);
  const before = await cluster.list(pods);
  await cluster.apply((await migrated(old)).text);
  await cluster.advance("10m");
  expect(before).not.toEqual([]);
  expect(await cluster.list(pods)).toEqual(before);
});

const oldRole = "kind: Role\nmetadata: {name: a}\napiVersion: rbac.authorization.k8s.io/v1beta1\n";
const secretWith = (values) => `apiVersion: v1\nkind: Secret\nmetadata: {name: a}\n${values}\n`;
const between = (secret) => `${oldDeployment("a")}---\n${secret}---\n${oldDeployment("b")}`;
const indented = (text) => `- ${text.trimEnd().replaceAll("\n", "\n  ")}\n`;
const oldJsonRole = { apiVersion: "rbac.authorization.k8s.io/v1beta1", kind: "Role", metadata: { name: "a" } };
const jsonSecret = { apiVersion: "v1", kind: "Secret", metadata: { name: "a" }, stringData: { key: "hunter2" } };
const jsonList = { apiVersion: "v1", kind: "List", items: [jsonSecret, oldJsonRole] };

async function expectNoSecretIn(migrate) {
  const results = await Promise.all(["text", "json", "sarif"].map((format) => migrate([".", "-o", format])));
  for (const { stdout, stderr } of results)
    expect((stdout + stderr).replace(/\0|\\u0000/g, "")).not.toContain("hunter2");
  return results;
}

test("a diff leaves out Secrets' values, and git still applies it", async () => {
  const files = {
    "plain.yaml": between(secretWith("stringData:\n  key: hunter2")),
    "block.yaml": between(secretWith("stringData:\n  key: |\n    hunter2\n    hunter2")).replaceAll("\n", "\r\n"),
    "first.yaml": `${oldRole}---\ndata: {key: hunter2}\nkind: Secret\napiVersion: v1\n---\n${oldRole}`,
    "last.yaml": `${oldRole}---\n{kind: Secret, apiVersion: v1, data: {key: hunter2}}`,
    "wide.yaml": Buffer.from(`\ufeff# 上上上\n${between(secretWith("data: {key: hunter2}"))}`, "utf16le"),
    "list.yaml": `apiVersion: v1\nkind: List\nitems:\n${[secretWith("data: {key: hunter2}"), oldDeployment()].map(indented).join("")}`,
    "typed.yaml": between("apiVersion: v1\nkind: SecretList\nitems:\n- data: {key: hunter2}\n"),
    "anchor.yaml": between("apiVersion: v1\nkind: Secret\nshared: &key hunter2\ndata: {key: *key}\n"),
    "applied.yaml": between(
      `apiVersion: v1\nkind: Secret\nmetadata:\n  annotations:\n    applied: '${JSON.stringify(jsonSecret)}'\n`,
    ),
    "template.yaml": between(secretWith('data:\n  {{- if .a }}\n  key: {{ "hunter2" | b64enc }}\n  {{- end }}')),
    "list.json": JSON.stringify(jsonList, undefined, 2).replace(/\s+}/g, "}"),
    "k/kustomization.yaml": `secretGenerator:\n- name: a\n  literals: [key=hunter2]\npatches:\n- patch: |\n    apiVersion: extensions/v1beta1\n    kind: Deployment\n    metadata: {name: a}\n`,
  };
  const patched = repository(files);
  const written = repository(files);
  const [{ stdout, stderr }] = await expectNoSecretIn(patched.migrate);
  expect(stdout.match(/^--- a\//gm)).toHaveLength(Object.keys(files).length);
  expect(stderr).not.toContain("left out");
  // The diff of a UTF-16 file is not UTF-8, so it goes through no string.
  const diff = spawnSync(process.execPath, [wherryPath, "migrate", "."], { cwd: patched.cwd }).stdout;
  execFileSync("git", ["apply"], { cwd: patched.cwd, input: diff, stdio: "pipe" });
  await written.migrate([".", "--write"]);
  for (const name of Object.keys(files)) expect(patched.read(name), name).toBe(written.read(name));
});

test("a file gets a warning and no diff if a line that must be shown has a Secret's value", async () => {
  const { migrate, read } = repository({ "list.json": JSON.stringify(jsonList) });
  const [text, json] = await expectNoSecretIn(migrate);
  expect(text).toMatchObject({ stdout: "", stderr: expect.stringContaining("list.json: warning: the diff is left") });
  expect(JSON.parse(json.stdout).files).toMatchObject([{ changed: true, findings: [{ rule: "secret" }] }]);
  await migrate([".", "--write"]);
  expect(read("list.json")).toBe(JSON.stringify(jsonList).replace("v1beta1", "v1"));
});

test("a syntax error in a Secret is reported without its value", async () => {
  const values = ["*hunter2", "!!int hunter2", "|hunter2", "!hunter2!", '"a"hunter2', "]hunter2"];
  const files = values.map((value, index) => [`${index}.yaml`, secretWith(`stringData:\n  key: ${value}`)]);
  const [{ stderr }] = await expectNoSecretIn(repository(Object.fromEntries(files)).migrate);
  expect(stderr).toContain("0.yaml:5: error: unknown anchor\n");
});

test("Helm's complaint about a rendered value does not quote it", () => {
  const place = "YAML parse error on a/templates/secret.yaml: error converting YAML to JSON: yaml: unknown anchor";
  const failure = Object.assign(new Error(), { stderr: `Error: ${place} 'hunter2' referenced\n` });
  expect(new HelmFailure(failure).message).toBe(place);
});
