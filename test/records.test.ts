// `-v`, `--audit-log` and `wherry why`, through the built command.
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { workload } from "./support/cluster.ts";
import { scratchFolder } from "./support/folders.ts";
import { up, wherry } from "./support/processes.ts";

const CORE = "/api/v1/namespaces/default";
const DEPLOYMENTS = "/apis/apps/v1/namespaces/default/deployments";
const MERGE = "application/merge-patch+json";

async function firstPodOf({ call }) {
  const { body } = await call("GET", `${CORE}/pods`);
  return body.items[0]?.metadata.name ?? firstPodOf({ call });
}

async function stop(cluster) {
  cluster.child.kill("SIGINT");
  return (await cluster.ended).stderr;
}

test("-v says what controllers did and why, and leaves requests out", async () => {
  const cluster = await up(["--memory", "--no-dashboard", "-v"]);
  await cluster.call("POST", DEPLOYMENTS, { body: workload("Deployment", "web") });
  await firstPodOf(cluster);
  const log = await stop(cluster);
  expect(log).toMatch(/^[\d:.]{12} wherry-admin created deployment default\/web$/m);
  expect(log).toMatch(/ replicaset-controller created pod default\/web-\S+: \w/);
  expect(log).not.toContain(" request ");
});

test("-vv and the audit log have each request under one id, and no Secret's value or token", async () => {
  const file = join(scratchFolder(), "audit.log");
  const cluster = await up(["--memory", "--no-dashboard", "-vv", "--audit-log", file]);
  const { call } = cluster;
  const value = "hunter2hunter2";
  const created = await call("POST", `${CORE}/secrets`, {
    body: { metadata: { name: "s" }, stringData: { a: value } },
  });
  const refused = await call("PATCH", `${CORE}/secrets/s`, {
    type: MERGE,
    body: { stringData: { a: value }, type: 1 },
  });
  expect(refused.body.message).toContain(value);
  await call("POST", `${CORE}/serviceaccounts`, { body: { metadata: { name: "a" } } });
  const { token } = (await call("POST", `${CORE}/serviceaccounts/a/token`, { body: { spec: {} } })).body.status;
  await call("GET", `${CORE}/pods`, { token });
  await call("GET", `${CORE}/pods/a%0Ab%1B`, { headers: { "impersonate-user": "bob" } });
  const log = await stop(cluster);

  const id = created.headers["audit-id"];
  expect(log).toMatch(new RegExp(`request ${id} wherry-admin: create secrets in default: 201, [\\d.]+ ms$`, "m"));
  expect(log).toContain("system:serviceaccount:default:a: list pods in default: 403");
  expect(log).toContain("wherry-admin as bob: get pods default/a\\nb\\u001b: 403");
  const audit = readFileSync(file, "utf8");
  const events = audit
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(events.filter(({ auditID }) => auditID === id)).toMatchObject([
    { level: "Metadata", objectRef: { name: "s" } },
  ]);
  expect(events.map(({ requestURI }) => requestURI)).toContain(`${CORE}/configmaps`);
  for (const secret of [value, btoa(value), token])
    expect([log.includes(secret), audit.includes(secret)]).toEqual([false, false]);
  expect(statSync(file).mode & 0o077).toBe(0);
});

test.for([
  ["kind: Policy\napiVersion: audit.k8s.io/v1beta1", "and is a Policy of audit.k8s.io/v1beta1"],
  ["rules: []", "the policy has no rules"],
  ["rules: [{ level: All }]", "policy.yaml:3: rules[0].level must be one of None, Metadata, Request, RequestResponse"],
  ["rules: [{ level: None, user: [a] }]", 'rules[0] has the unknown field "user"'],
  ["rules: [{ level: None, verbs: get }]", "rules[0].verbs must be a list"],
  ["rules: [{ level: None, resources: [{ group: apps/v1 }] }]", "rules[0].resources[0].group must be"],
  ["rules: [{ level: None, namespaces: [a], nonResourceURLs: [/a] }]", "cannot apply to both"],
  ["omitStages: [Done]\nrules: [{ level: None }]", "omitStages takes RequestReceived"],
])("the audit policy %j is refused", async ([text, message]) => {
  const folder = scratchFolder();
  const policy = join(folder, "policy.yaml");
  writeFileSync(policy, text.startsWith("kind") ? text : `apiVersion: audit.k8s.io/v1\nkind: Policy\n${text}`);
  const flags = ["--audit-log", join(folder, "log"), "--audit-policy", policy];
  expect(await wherry(["run", ...flags, "--", "true"]).ended).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(message),
  });
});

test("why names the person behind an impersonation, and answers only administrators", async () => {
  const cluster = await up(["--memory", "--no-dashboard", "--nodes", "0"]);
  const headers = { "impersonate-user": "alice", "impersonate-group": "system:masters" };
  await cluster.call("POST", DEPLOYMENTS, { body: workload("Deployment", "web"), headers });
  const name = await firstPodOf(cluster);
  const why = (...words) => wherry(["why", ...words], { env: { KUBECONFIG: cluster.path } }).ended;

  const { stdout } = await why(`pod/${name}`);
  expect(stdout).toMatch(
    /^\S+Z {2}wherry-admin \(as alice\) created deployment\/web\n.* created replicaset\/.*\n.* created pod\//,
  );
  expect(stdout).toMatch(/\nNow: .*cannot be scheduled: no nodes available/);
  expect(JSON.parse((await why("Deployment.v1.apps", "web", "-o", "json")).stdout).writes).toHaveLength(1);
  expect(await why("pod/none")).toMatchObject({ code: 1, stderr: 'wherry: pods "none" not found\n' });
  expect(await why("pod")).toMatchObject({ code: 1, stderr: expect.stringContaining("name one object") });

  const roleRef = { kind: "ClusterRole", name: "cluster-admin" };
  const binding = { metadata: { name: "bob" }, roleRef, subjects: [{ kind: "User", name: "bob" }] };
  await cluster.call("POST", "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings", { body: binding });
  const asBob = await cluster.call("GET", `/wherry/why?type=pod&name=${name}`, {
    headers: { "impersonate-user": "bob" },
  });
  expect([asBob.code, asBob.body.message]).toEqual([
    403,
    "forbidden: only the group system:masters may use /wherry/why",
  ]);
});

test("the audit log goes to stdout for -, and never into its own policy", async () => {
  const { stdout } = await wherry(["run", "--audit-log", "-", "--", "true"]).ended;
  expect(JSON.parse(stdout.split("\n")[0]).apiVersion).toBe("audit.k8s.io/v1");
  const policy = join(scratchFolder(), "policy.yaml");
  writeFileSync(policy, readFileSync("test/audit/policy.yaml"));
  const { stderr } = await wherry(["run", "--audit-log", policy, "--audit-policy", policy, "--", "true"]).ended;
  expect(stderr).toContain("must be different files");
});
