// The stand-ins for etcd and kube-apiserver, as processes: how they are found, start, refuse, restart and end.

import { once } from "node:events";
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createAuthority, issueServerCertificate } from "../src/pki/certificates.ts";
import { controlPlane, standIns } from "./envtest/control-plane.ts";
import { configMap, pod } from "./requests/support.ts";
import { scratchFolder } from "./support/folders.ts";
import { start, wherry } from "./support/processes.ts";

const CONFIG_MAPS = "/api/v1/namespaces/default/configmaps";
const onLinux = test.runIf(process.platform === "linux");

async function started(...options) {
  const plane = await controlPlane(await standIns(...options));
  return { ...plane, etcd: await plane.startEtcd(), apiServer: await plane.startApiServer() };
}

test("a command gets the assets in every variable, with the path's kubectl, and its status is passed on", async () => {
  const folder = scratchFolder();
  writeFileSync(join(folder, "kubectl"), '#!/bin/sh\necho "kubectl $1"', { mode: 0o755 });
  const env = { XDG_CACHE_HOME: join(folder, "it's $HOME"), PATH: `${folder}:${process.env.PATH}` };
  const script = `"$KUBEBUILDER_ASSETS/kubectl" 'a b'; "$TEST_ASSET_KUBE_APISERVER" --version; "$TEST_ASSET_ETCD" --help
    "$KUBE_API_TEST_DIR"/k8s/1.34.*/kube-apiserver --help; exit 7`;
  const { code, stdout } = await wherry(["envtest", "--", "sh", "-c", script], { env }).ended;
  expect(code).toBe(7);
  expect(stdout).toMatch(/^kubectl a b\nKubernetes v1\.34.*^ {2}--unsafe-no-fsync$.*^ {2}--secure-port$/ms);
  expect(stdout).not.toContain("insecure-port");
});

test("a controller that does not exist is refused before any test runs", async () => {
  const { code, stderr } = await wherry(["envtest", "--controllers", "garbage"]).ended;
  expect([code, stderr]).toEqual([1, expect.stringContaining('no controller "garbage"')]);
});

test("objects outlive the API server and etcd, however those end", async () => {
  const { call, cwd, etcd, apiServer, startEtcd, startApiServer } = await started();
  const { body: kept } = await call("POST", CONFIG_MAPS, { body: configMap("kept", { data: { a: "é\n" } }) });
  await call("POST", CONFIG_MAPS, { body: configMap("gone") });
  await call("DELETE", `${CONFIG_MAPS}/gone`);
  const before = (await call("GET", CONFIG_MAPS)).body;
  expect(before.items.map(({ metadata }) => metadata)).toEqual([kept.metadata]);
  apiServer.child.kill("SIGKILL");
  await apiServer.ended;
  appendFileSync(join(cwd, "data/wherry.jsonl"), '{"revision":');

  const second = await startApiServer();
  expect((await call("GET", CONFIG_MAPS)).body).toEqual(before);
  await call("POST", CONFIG_MAPS, { body: configMap("later") });
  etcd.child.kill("SIGTERM");
  expect(await etcd.ended).toMatchObject({ code: 0 });
  expect(await second.ended).toMatchObject({ code: 1, stderr: expect.stringContaining("etcd has stopped") });

  await startEtcd();
  const third = await startApiServer();
  expect((await call("GET", CONFIG_MAPS)).body.items).toHaveLength(2);
  third.child.kill("SIGTERM");
  expect(await third.ended).toMatchObject({ code: 0, stderr: "" });
});

test("a restart restores the built-in APIServices", async () => {
  const { call, apiServer, startApiServer } = await started();
  const path = "/apis/apiregistration.k8s.io/v1/apiservices";
  const priorities = () =>
    Promise.all(
      ["v1.apps", "v1.batch"].map(async (name) => (await call("GET", `${path}/${name}`)).body.spec?.versionPriority),
    );
  const { body: batch } = await call("GET", `${path}/v1.batch`);
  await call("PUT", `${path}/v1.batch`, { body: { ...batch, spec: { ...batch.spec, versionPriority: 3 } } });
  await call("DELETE", `${path}/v1.apps`);
  expect(await priorities()).toEqual([undefined, 3]);
  apiServer.child.kill();
  await apiServer.ended;
  await startApiServer();
  await expect.poll(priorities).toEqual([15, 15]);
});

test("a token of a former issuer is accepted for as long as that issuer is named", async () => {
  const { call, apiServer, startApiServer } = await started();
  const accounts = "/api/v1/namespaces/default/serviceaccounts";
  await call("POST", accounts, { body: { metadata: { name: "a" } } });
  const { token } = (await call("POST", `${accounts}/a/token`, { body: { spec: { audiences: ["api"] } } })).body.status;
  let running = apiServer;
  for (const [issuers, code] of [
    [["new", "https://issuer.test/"], 200],
    [["new"], 401],
  ]) {
    running.child.kill();
    await running.ended;
    running = await startApiServer({ "service-account-issuer": issuers, "api-audiences": "api" });
    expect((await call("GET", "/api", { token })).code).toBe(code);
  }
});

test("a second API server on one etcd is refused", async () => {
  const { spawnApiServer } = await started();
  expect(await spawnApiServer().ended).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("a second API server"),
  });
});

test("both end when their parent is killed", async () => {
  const assets = await standIns();
  const { cwd, etcdUrl, argsOf, call } = await controlPlane(assets);
  const script = `"$0/etcd" --listen-client-urls ${etcdUrl} & "$0/kube-apiserver" "$@" & wait`;
  const parent = start("sh", ["-c", script, assets, ...argsOf()], { cwd });
  await expect.poll(async () => (await call("GET", "/healthz")).code, { timeout: 30_000 }).toBe(200);
  parent.child.kill("SIGKILL");
  // The pipes close only when every process that has inherited them has ended.
  expect((await parent.ended).code).toBe("SIGKILL");
  await expect(fetch(`${etcdUrl}/health`)).rejects.toThrow();
});

onLinux("a refusal reaches the parent's stderr when the server's own is discarded", async () => {
  const script = '{ ("$0/kube-apiserver" --oidc-client-id=a 2>/dev/null) & wait $!; echo "status $?"; } 2>&1 | cat';
  const { stdout } = await start("sh", ["-c", script, await standIns()]).ended;
  expect(stdout).toBe("wherry: kube-apiserver: --oidc-client-id is not supported\nstatus 1\n");
});

test("a certificate is made if there is none, and the audit log follows its policy", async () => {
  const policy =
    '{"apiVersion":"audit.k8s.io/v1","kind":"Policy","rules":[{"level":"Metadata","verbs":["create"],"users":["wherry-admin"]}]}';
  const { cwd, call, startEtcd, startApiServer, spawnApiServer } = await controlPlane(await standIns(), {
    "policy.json": policy,
  });
  await startEtcd();
  const first = await startApiServer({ "audit-log-path": "audit.log", "audit-policy-file": "policy.json" });
  await call("POST", CONFIG_MAPS, { body: configMap("a") });
  const events = readFileSync(join(cwd, "audit.log"), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(events.map(({ stage, requestURI }) => [stage, requestURI])).toEqual([
    ["RequestReceived", CONFIG_MAPS],
    ["ResponseComplete", CONFIG_MAPS],
  ]);
  first.child.kill();
  await first.ended;

  spawnApiServer({ "cert-dir": "new" });
  const ca = () => readFileSync(join(cwd, "new/apiserver.crt"));
  await expect
    .poll(async () => (await call("GET", "/healthz", { tls: { ca: ca() } })).code, { timeout: 30_000 })
    .toBe(200);
});

test("a faulty audit policy is refused even without a log", async () => {
  const { spawnApiServer } = await controlPlane(await standIns());
  const { stderr } = await spawnApiServer({ "audit-policy-file": "absent.yaml" }).ended;
  expect(stderr).toContain("absent.yaml");
});

test("a webhook with no CA bundle is verified by the CAs of SSL_CERT_FILE", async () => {
  const authority = createAuthority();
  const hook = createServer(issueServerCertificate(authority, ["127.0.0.1"]), (_, response) =>
    response.writeHead(418).end(),
  );
  await once(hook.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => hook.close());
  const { call, startEtcd, startApiServer } = await controlPlane(await standIns(), { "system.crt": authority.cert });
  await startEtcd();
  await startApiServer({}, { SSL_CERT_FILE: "system.crt" });
  const webhook = {
    name: "a.example.com",
    admissionReviewVersions: ["v1"],
    sideEffects: "None",
    clientConfig: { url: `https://127.0.0.1:${hook.address().port}/path` },
    rules: [{ apiGroups: [""], apiVersions: ["v1"], resources: ["configmaps"], operations: ["CREATE"] }],
  };
  const body = { metadata: { name: "a" }, webhooks: [webhook] };
  await call("POST", "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations", { body });
  expect((await call("POST", CONFIG_MAPS, { body: configMap("a") })).body.message).toContain("the server answered 418");
});

test("chosen controllers collect garbage and empty namespaces, and no others run", async () => {
  const { call } = await started("--controllers", "garbage-collector,namespace");
  await call("POST", "/api/v1/namespaces", { body: { metadata: { name: "n" } } });
  const { apiVersion, kind, metadata } = (await call("POST", CONFIG_MAPS, { body: configMap("owner") })).body;
  const ownerReferences = [{ apiVersion, kind, name: metadata.name, uid: metadata.uid }];
  expect((await call("POST", CONFIG_MAPS, { body: configMap("owned", { metadata: { ownerReferences } }) })).code).toBe(
    201,
  );
  await call("DELETE", `${CONFIG_MAPS}/owner`);
  await call("DELETE", "/api/v1/namespaces/n");
  await expect.poll(async () => (await call("GET", CONFIG_MAPS)).body.items, { timeout: 30_000 }).toEqual([]);
  await expect.poll(async () => (await call("GET", "/api/v1/namespaces/n")).code, { timeout: 30_000 }).toBe(404);
  expect((await call("GET", "/api/v1/serviceaccounts")).body.items).toEqual([]);
});

test("with nodes, pods run", async () => {
  const { call } = await started("--nodes", "2");
  const pods = "/api/v1/namespaces/default/pods";
  await call("POST", pods, { body: pod("a", { schedulerName: undefined }) });
  await expect
    .poll(async () => (await call("GET", `${pods}/a`)).body.status.phase, { timeout: 30_000 })
    .toBe("Running");
  expect((await call("GET", "/api/v1/nodes")).body.items).toHaveLength(2);
});
