// Tests the built `wherry plan` command: its inputs, its formats and its exit statuses.
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { workload } from "./support/cluster.ts";
import { scratchFolder } from "./support/folders.ts";
import { claim, secret, yamlOf } from "./support/plan.ts";
import { wherry } from "./support/processes.ts";
import { repositoryWith, writeFiles } from "./support/repository.ts";

const web = (spec = {}) => workload("Deployment", "web", { replicas: 3, ...spec });

function folderWith(files) {
  const cwd = scratchFolder();
  const write = (name, objects) => writeFileSync(join(cwd, name), yamlOf(objects));
  mkdirSync(join(cwd, "k8s"));
  for (const [name, objects] of Object.entries(files)) write(name, objects);
  return { cwd, write, plan: (...args) => wherry(["plan", ...args], { cwd }).ended };
}

test("JSON has exactly its documented fields, and standard input is read", async () => {
  const { cwd } = folderWith({ "old.yaml": [web({ replicas: 5 })] });
  const run = wherry(["plan", "-f", "-", "--from", "old.yaml", "-n", "shop", "-o", "json"], { cwd, stdio: "pipe" });
  run.child.stdin.end(yamlOf([web({ replicas: undefined })]));
  const { code, stdout, stderr } = await run.ended;
  expect([code, stderr]).toEqual([0, ""]);
  const finding = {
    code: "replicas-reset",
    severity: "warning",
    message: expect.any(String),
    field: "spec.replicas",
    file: "<stdin>",
    line: 5,
  };
  const rollout = { outcome: "complete", podsCreated: 0, podsDeleted: 4, minAvailable: 1, peakPods: 5, seconds: 0 };
  const changes = [{ field: "spec.replicas", before: "5", after: "1" }];
  expect(JSON.parse(stdout)).toEqual({
    objects: [
      { kind: "Deployment", namespace: "shop", name: "web", action: "update", changes, rollout, findings: [finding] },
    ],
    findings: [],
    gaps: [],
  });
});

test.for([
  [["-f", "reset.yaml", "--from", "old.yaml", "--fail-on", "warning"], 1, "replicas-reset at reset.yaml:5"],
  [["-f", "bad.yaml"], 1, "1 rejected"],
  [["-f", "bad.yaml", "--fail-on", "never"], 0, "1 error"],
  [["-f", "absent.yaml"], 2, "absent.yaml: no such file"],
  [["-f", "empty.yaml", "--from", "old.yaml"], 2, "there are no objects in empty.yaml"],
  [["-f", "k8s"], 2, "there are no objects in k8s"],
  [["-f", "old.yaml", "--live", "--from", "old.yaml"], 2, "cannot be used with"],
  [["-f", "old.yaml", "--assume-exists", "tls"], 2, "takes KIND/NAME"],
  [["-f", "old.yaml", "--from-git", "HEAD"], 2, "not a git repository"],
])("%j exits with %i", async ([args, status, text]) => {
  const files = {
    "empty.yaml": [],
    "old.yaml": [web()],
    "reset.yaml": [web({ replicas: undefined })],
    "bad.yaml": [web({ replicas: "3" })],
  };
  const { code, stdout, stderr } = await folderWith(files).plan(...args);
  expect([code, stdout + stderr]).toEqual([status, expect.stringContaining(text)]);
});

test("--from-git starts from the same paths at a commit, old API versions included, and leaves the index alone", async () => {
  const { cwd, write, plan } = folderWith({
    "k8s/web.yaml": [{ ...web(), apiVersion: "apps/v1beta2" }],
    "k8s/gone.yaml": [workload("Deployment", "gone")],
  });
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.com", ...args], { cwd }).toString();
  git("init", "-q");
  git("add", ".");
  git("commit", "-qm", "first");
  git("rm", "-q", "k8s/gone.yaml");
  write("k8s/web.yaml", [web({ replicas: 4 })]);
  write("added.yaml", [workload("Deployment", "added")]);
  const status = git("status", "--short");
  const { stdout } = await plan("-f", "k8s", "added.yaml", "--from-git", "HEAD", "--prune", "-o", "json");
  expect(JSON.parse(stdout).objects).toMatchObject([
    { name: "web", action: "update", rollout: { podsCreated: 1, podsDeleted: 0 } },
    { name: "added", action: "create" },
    { name: "gone", action: "delete" },
  ]);
  expect(git("status", "--short")).toBe(status);
});

test("-v logs the change's writes and -vv its requests, with nothing of the start state and no Secret's value", async () => {
  const key = (word) => secret("key", { stringData: { word } });
  const { plan } = folderWith({
    "old.yaml": [web(), key("first-word"), workload("Deployment", "earlier")],
    "new.yaml": [web({ replicas: 4 }), key("second-word"), secret("bad", { stringdata: { word: "third-word" } })],
  });
  const [quiet, writes, requests] = await Promise.all(
    [[], ["-v"], ["-vv"]].map((flags) => plan("-f", "new.yaml", "--from", "old.yaml", ...flags)),
  );
  expect(quiet.stderr).toBe("");
  expect(writes.stderr).not.toMatch(/ request /);
  expect(requests.stderr).toMatch(/ request \S+ wherry-admin: patch secrets default\/key: 200/);
  for (const { stdout, stderr } of [writes, requests]) {
    expect(stdout).toBe(quiet.stdout);
    expect(stderr).toContain("wherry-admin changed secret default/key");
    expect(stderr.match(/replicaset-controller created pod default\/web-\S+: \w/g)).toHaveLength(1);
    expect(stderr).not.toContain("earlier");
    for (const word of ["first-word", "second-word", "third-word"])
      for (const spelling of [word, btoa(word)]) expect(stderr).not.toContain(spelling);
  }
});

test("SARIF has paths from the top of the repository, also for a deleted file and from a subfolder", async () => {
  const { top } = repositoryWith({ "k8s/my web.yaml": web(), "k8s/data.yaml": claim("data") });
  writeFiles(top, { "k8s/my web.yaml": web({ replicas: -1 }), "k8s/data.yaml": null });
  const args = ["plan", "-f", ".", "--from-git", "HEAD", "--prune", "-o", "sarif", "--sarif", "../copy.sarif"];
  const { code, stdout } = await wherry(args, { cwd: join(top, "k8s") }).ended;
  const at = (uri, startLine) => [{ physicalLocation: { artifactLocation: { uri }, region: { startLine } } }];
  expect([code, readFileSync(join(top, "copy.sarif"), "utf8")]).toEqual([1, stdout]);
  expect(JSON.parse(stdout).runs[0].results).toMatchObject([
    { ruleId: "invalid", level: "error", locations: at("k8s/my%20web.yaml", expect.any(Number)) },
    { ruleId: "data-loss", level: "error", locations: at("k8s/data.yaml", 1) },
  ]);
});
