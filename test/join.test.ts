// Joining, with a simulated node. `npm run test:machines` has real ones, and more servers than one.
import { createPublicKey, X509Certificate } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { joinCluster } from "../src/cluster/joined-node.ts";
import { createJoinToken } from "../src/join/tokens.ts";
import { caHashOf } from "../src/join/trust.ts";
import { certificateSigningRequests, nodes, pods, secrets } from "../src/model/generated/resources.ts";
import { certifyClient, createSigningRequest } from "../src/pki/requests.ts";
import { pod } from "./support/cluster.ts";
import { scratchFolder } from "./support/folders.ts";
import { wherry } from "./support/processes.ts";
import { startServed } from "./support/served.ts";

const eventually = (check) => vi.waitFor(check, { timeout: 45_000, interval: 50 });
const readJson = (...path) => JSON.parse(readFileSync(join(...path), "utf8"));
const inDefault = (name) => ({ namespace: "default", name });

async function invitationTo({ client, url, kubeconfig }, lifetimeMs = 600_000) {
  const caHash = caHashOf(atob(JSON.parse(kubeconfig).clusters[0].cluster["certificate-authority-data"]));
  return { server: url, caHash, ...(await createJoinToken(client, lifetimeMs)) };
}

function startNode(options) {
  const stopping = new AbortController();
  onTestFinished(() => stopping.abort());
  const defaults = { runtime: "simulated", folder: scratchFolder(), reportError() {}, onSwitch() {} };
  return joinCluster({ ...defaults, signal: stopping.signal, ...options });
}

async function runsPod({ client }, name, spec) {
  await client.create(pods, pod(name, spec, inDefault(name)));
  await eventually(async () => expect((await client.get(pods, inDefault(name))).status.phase).toBe("Running"));
}

test("the printed line joins a node that runs pods, sees only their Secrets, and renews its certificate", async () => {
  const dataFolder = scratchFolder();
  const folder = scratchFolder();
  const cluster = await startServed({ nodes: 0, dataFolder });
  writeFileSync(join(dataFolder, "kubeconfig"), cluster.kubeconfig);
  const { stdout: line } = await wherry(["token", "create", "--data-dir", dataFolder]).ended;
  expect(line).toMatch(/^wherry join https:\S+ --token \w{6}\.\w{16} --ca-hash sha256:\w{64}\n$/);
  const node = wherry([...line.trim().split(" ").slice(1), "--data-dir", folder, "--node-name", "one"]);
  await node.printed(/^Joined as the simulated node one/m);
  for (const name of ["used", "unused"]) await cluster.client.create(secrets, { metadata: inDefault(name) });
  await runsPod(cluster, "first", { volumes: [{ name: "a", secret: { secretName: "used" } }] });
  const saved = readJson(folder, "node.json");
  const codeOf = async (name) =>
    (await cluster.call("GET", `/api/v1/namespaces/default/secrets${name}`, { tls: saved.keys })).code;
  await expect(cluster.simulation.advance(1000)).rejects.toThrow("no joined nodes");
  expect(await Promise.all(["/used", "/unused", ""].map(codeOf))).toEqual([200, 403, 403]);
  node.child.kill("SIGINT");
  expect(await node.ended).toMatchObject({ code: 0, stderr: "" });

  const { authority } = readJson(dataFolder, "settings.json").identity;
  const subject = { commonName: "system:node:one", organization: "system:nodes" };
  const cert = certifyClient(authority, subject, createPublicKey(saved.keys.key), 100_000);
  writeFileSync(join(folder, "node.json"), JSON.stringify({ ...saved, keys: { ...saved.keys, cert } }));
  expect(await startNode({ server: cluster.url, folder })).toBe("one");
  await eventually(() => expect(readJson(folder, "node.json").keys.key).not.toBe(saved.keys.key));
  const { validTo } = new X509Certificate(readJson(folder, "node.json").keys.cert);
  expect((Date.parse(validTo) - Date.now()) / 86_400_000).toBeCloseTo(365, 0);
  await runsPod(cluster, "second", {});
  await expect(startNode({ server: cluster.url, folder })).rejects.toThrow("another node is using it");
});

test("a wrong hash, a wrong or expired token and a name that is taken are each refused", async () => {
  const cluster = await startServed({ nodes: 1 });
  const invitation = await invitationTo(cluster);
  const { token: expired } = await invitationTo(cluster, -1_000);
  for (const [change, message] of [
    [{ caHash: `sha256:${"0".repeat(64)}` }, "does not match --ca-hash"],
    [{ token: `${invitation.token.slice(0, 7)}${"0".repeat(16)}` }, "the token is wrong or has expired"],
    [{ token: expired }, "the token is wrong or has expired"],
    [{ token: undefined }, "has not joined before"],
    [{ nodeName: "node-0" }, 'there is a node "node-0" already'],
  ]) {
    await expect(startNode({ ...invitation, ...change })).rejects.toThrow(message);
  }
  expect((await cluster.client.list(nodes)).items).toHaveLength(1);
});

test("a token gets a node's certificate and no other, even from an approver's slip", async () => {
  const cluster = await startServed({ nodes: 0 });
  const { token } = await invitationTo(cluster);
  async function request(name, organization) {
    const spec = {
      request: btoa(createSigningRequest({ commonName: `system:node:${name}`, organization }).request),
      signerName: "kubernetes.io/kube-apiserver-client-kubelet",
      usages: ["client auth"],
    };
    await cluster.call("POST", "/apis/certificates.k8s.io/v1/certificatesigningrequests", {
      token,
      body: { metadata: { name }, spec },
    });
    return async () => (await cluster.client.get(certificateSigningRequests, { name })).status;
  }
  const greedy = await request("greedy", "system:masters");
  const plain = await request("plain", "system:nodes");
  await eventually(async () => expect(await plain()).toHaveProperty("certificate"));
  expect(await greedy()).toEqual({});
  const body = { status: { conditions: [{ type: "Approved", status: "True" }] } };
  await cluster.client.patch(
    certificateSigningRequests,
    { name: "greedy" },
    { type: "merge", body },
    { subresource: "approval" },
  );
  await eventually(async () =>
    expect(await greedy()).toEqual({ conditions: [expect.anything(), expect.objectContaining({ type: "Failed" })] }),
  );
  expect((await cluster.call("GET", "/api/v1/namespaces/kube-system/secrets", { token })).code).toBe(403);
});
