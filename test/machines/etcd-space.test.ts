// The space that a cluster takes in etcd: compaction, the NOSPACE alarm, and large objects.
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { seededRandom } from "../../src/model/interfaces/random.ts";
import { revisionOf } from "../../src/model/meta/object.ts";
import { EtcdStore } from "../../src/store/etcd/etcd-store.ts";
import { realClock } from "../../src/time/real-clock.ts";
import { eventually, runWherry } from "../containers/host.ts";
import { scratchFolder } from "../support/folders.ts";
import { up } from "../support/processes.ts";
import { entry, valuesIn } from "../support/store-contract.ts";
import { faultyPathTo, startEtcd } from "./etcd.ts";

const maps = "/api/v1/namespaces/default/configmaps";
const MIB = 2 ** 20;
const configMap = (name, text = "x".repeat(500_000)) => ({ body: { metadata: { name }, data: { text } } });
const namesOn = async ({ call }) => (await call("GET", maps)).body.items.map(({ metadata }) => metadata.name);

/** The rounds of compaction end when the test says so. Calls time out in real time. */
async function openStore(etcd) {
  let endRound = () => {};
  function at(atMs, callback) {
    if (atMs < Date.now() + 60_000) return realClock.at(atMs, callback);
    endRound = callback;
    return () => {};
  }
  const clock = { ...realClock, at };
  const reports = [];
  const report = (context, error) => reports.push(`${context}: ${error.message}`);
  const store = await EtcdStore.open({ endpoints: [etcd.url] }, clock, report);
  onTestFinished(() => store.close());
  return { store, reports, endRound: () => endRound() };
}

const isCompacted = (etcd, revision) =>
  etcd.etcdctl("get", "/any", `--rev=${revision}`).then(
    () => false,
    ({ message }) => message.includes("has been compacted"),
  );

test("under the NOSPACE alarm a cluster starts, deletes and is backed up, and recovers once there is room", async () => {
  const etcd = await startEtcd({ flags: [`--quota-backend-bytes=${12 * MIB}`] });
  const [first, other] = [await etcd.startServer(), await etcd.startServer()];
  expect((await first.call("GET", "/readyz?verbose")).text).toContain("[+]etcd-space ok");
  await first.call("DELETE", "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/system:monitoring");
  let count = 0;
  while ((await first.call("POST", maps, configMap(`c${count}`))).code === 201) count++;
  expect((await first.call("POST", maps, configMap("small", ""))).body).toMatchObject({
    code: 500,
    message: "etcdserver: mvcc: database space exceeded",
  });
  const health = await Promise.all(["/readyz", "/livez", "/healthz"].map((path) => first.call("GET", path)));
  expect(health.map(({ code }) => code)).toEqual([500, 200, 200]);
  expect(health[0].text).toContain("[-]etcd-space failed");

  // Once its file is above the quota, etcd 3.4 refuses every transaction, even one that only deletes.
  await etcd.restart(`--quota-backend-bytes=${8 * MIB}`);
  expect((await etcd.status()).dbSize).toBeGreaterThan(8 * MIB);
  const { resourceVersion } = (await other.call("GET", maps)).body.metadata;
  const deleted = [];
  async function deleteSome(server, howMany) {
    for (let step = 0; step < howMany; step++) {
      const name = `c${deleted.length}`;
      const answers = await Promise.all([server, server].map(({ call }) => call("DELETE", `${maps}/${name}`)));
      expect(answers.map(({ code }) => code).sort()).toEqual([200, 404]);
      expect((await other.call("GET", `${maps}/${name}`)).code).toBe(404);
      deleted.push(name);
    }
  }
  await deleteSome(first, 5);
  const reached = Number((await first.call("GET", maps)).body.metadata.resourceVersion);
  first.child.kill("SIGINT");
  expect((await first.ended).code).toBe(0);

  const second = await etcd.startServer();
  expect(Number((await second.call("GET", maps)).body.metadata.resourceVersion)).toBeGreaterThanOrEqual(reached);
  expect(await runWherry("backup", join(scratchFolder(), "b"), "--kubeconfig", second.path)).toMatchObject({ code: 0 });
  await deleteSome(second, count - 8);
  await etcd.etcdctl("compact", "--physical", `${(await etcd.status()).header.revision}`);
  await etcd.etcdctl("defrag");
  expect((await etcd.status()).dbSize).toBeLessThan(4 * MIB);
  await deleteSome(second, 2);
  const watch = await other.call("GET", `${maps}?watch=1&timeoutSeconds=1&resourceVersion=${resourceVersion}`);
  const events = watch.text.trim().split("\n").map(JSON.parse);
  expect(events.map(({ type, object }) => [type, object.metadata.name])).toEqual(
    deleted.map((name) => ["DELETED", name]),
  );

  await etcd.etcdctl("alarm", "disarm");
  expect((await second.call("GET", "/readyz")).code).toBe(200);
  other.child.kill("SIGINT");
  const pod = { metadata: { name: "after" }, spec: { containers: [{ name: "main", image: "app:1" }] } };
  expect((await second.call("POST", "/api/v1/namespaces/default/pods", { body: pod })).code).toBe(201);
  await eventually(async () => {
    expect((await second.call("GET", "/api/v1/namespaces/default/pods/after")).body.status.phase).toBe("Running");
    const binding = await second.call(
      "GET",
      "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/system:monitoring",
    );
    expect(binding.code).toBe(200);
  });
  expect(await namesOn(second)).toEqual([`c${count - 1}`, "kube-root-ca.crt"]);
});

test("a barrier waits for a deletion that did not put the head key", async () => {
  const etcd = await startEtcd();
  const { store } = await openStore(etcd);
  const path = await faultyPathTo(etcd.url);
  const { store: lagging } = await openStore(path);
  await store.write(entry("a", 1), 0);
  await lagging.barrier();
  path.isCut = true;
  await etcd.etcdctl("del", "/wherry/objects/things/a");
  await etcd.etcdctl("put", "/other", "program");
  path.isCut = false;
  expect(await valuesIn(lagging)).toEqual([]);
});

test.for(["/other", "/wherry-too", "/wherry0", "zebra"])(
  "history is not compacted while etcd holds %s",
  async (key) => {
    const etcd = await startEtcd();
    await etcd.etcdctl("put", key, "program");
    const { store, reports, endRound } = await openStore(etcd);
    await store.write(entry("a", 1), 0);
    endRound();
    await eventually(() => expect(reports).toEqual([expect.stringMatching(/^not compacting.*--auto-compaction/)]));
    expect(await isCompacted(etcd, 2)).toBe(false);

    await etcd.etcdctl("del", key);
    // The second of these rounds finds its work done, which is no failure.
    for (const _round of [1, 2]) endRound();
    await eventually(async () => expect(await isCompacted(etcd, 2)).toBe(true));
    expect(reports).toHaveLength(1);
  },
);

test("a compaction that fails is reported", async () => {
  const etcd = await startEtcd();
  const { store, reports, endRound } = await openStore(etcd);
  await store.write(entry("a", 1), 0);
  await etcd.etcdctl("user", "add", "root:secret");
  await etcd.etcdctl("auth", "enable");
  endRound();
  await eventually(() => expect(reports).toEqual(["compacting etcd: etcdserver: user name is empty"]));
});

test("neither short runs nor heavy writing keep history from being compacted", async () => {
  const etcd = await startEtcd();
  const { store } = await openStore(etcd);
  await Promise.all(Array.from({ length: 10_010 }, (_, index) => store.write(entry(`${index}`, 1), 0)));
  expect(await isCompacted(etcd, 2)).toBe(false);
  await openStore(etcd);
  await eventually(async () => expect(await isCompacted(etcd, 2)).toBe(true));

  const { revision } = (await etcd.status()).header;
  for (let step = 0, at = 0; step < 400; step++) at = revisionOf(await store.write(entry("a", "x".repeat(1.4e6)), at));
  await eventually(async () => expect(await isCompacted(etcd, revision)).toBe(true));
});

test("the largest objects that upstream stores go through etcd, a restart and a backup", async () => {
  const random = seededRandom(1);
  const noise = (length, values) => Buffer.from(Array.from({ length }, () => random.below(values)));
  const webhook = { name: "a.example.com", sideEffects: "None", admissionReviewVersions: ["v1"] };
  const clientConfig = { url: "https://127.0.0.1:1", caBundle: noise(1_570_000, 256).toString("base64") };
  const hooks = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations";
  const templates = "/api/v1/namespaces/default/podtemplates";
  const templateWith = (...args) => ({ template: { spec: { containers: [{ name: "a", image: "a", args }] } } });
  const etcd = await startEtcd();
  const source = await etcd.startServer("--nodes", "0");
  const send = (method, path, body) =>
    source.call(method, path, { body, type: "application/strategic-merge-patch+json" });
  async function create(path, rest) {
    const { body } = await source.call("POST", path, { body: { metadata: { name: "large" }, ...rest } });
    expect(body.message).toBeUndefined();
  }
  await create(maps, { data: { text: '"'.repeat(MIB - 4) } });
  await create(hooks, { webhooks: [{ ...webhook, clientConfig }] });
  // As JSON, this object is too large for one request.
  await create(templates, templateWith(noise(786_000, 128).toString()));
  const command = [noise(786_000, 128).toString()];
  const grown = await send("PATCH", `${templates}/large`, {
    template: { spec: { containers: [{ name: "a", command }] } },
  });
  expect(grown.code).toBe(200);
  const largeOn = ({ call }) =>
    Promise.all([maps, hooks, templates].map(async (path) => (await call("GET", `${path}/large`)).text));
  const stored = await largeOn(source);
  for (const text of stored) expect(text.length).toBeGreaterThan(2_000_000);
  expect(isDeepStrictEqual(await largeOn(await etcd.startServer("--nodes", "0")), stored)).toBe(true);

  const backup = join(scratchFolder(), "backup");
  await runWherry("backup", backup, "--kubeconfig", source.path);
  const target = await startEtcd();
  expect(await runWherry("restore", backup, ...target.storeFlags)).toMatchObject({ code: 0, stderr: "" });
  const restored = await target.startServer("--nodes", "0");
  expect(isDeepStrictEqual(await largeOn(restored), stored)).toBe(true);
  for (const path of [maps, hooks, templates]) expect((await restored.call("DELETE", `${path}/large`)).code).toBe(200);
});

test("pods whose copies of a template would overfill the heap run in it, and load in it", async () => {
  const { storeFlags } = await startEtcd();
  const smallServer = (...flags) =>
    up([...storeFlags, "--data-dir", scratchFolder(), "--nodes", "0", ...flags], {
      env: { NODE_OPTIONS: "--max-old-space-size=128" },
    });
  const replicas = 600;
  const labels = { app: "large" };
  const env = [{ name: "TEXT", value: "x".repeat(300_000) }];
  const template = { metadata: { labels }, spec: { containers: [{ name: "main", image: "nginx", env }] } };
  const body = { metadata: { name: "large" }, spec: { replicas, selector: { matchLabels: labels }, template } };
  const podCountOf = async ({ call }) => {
    const { items, metadata } = (await call("GET", "/api/v1/namespaces/default/pods?limit=1")).body;
    return items.length + (metadata.remainingItemCount ?? 0);
  };
  const leader = await smallServer();
  const follower = await smallServer();
  await leader.call("POST", "/apis/apps/v1/namespaces/default/replicasets", { body });
  await expect.poll(() => podCountOf(leader), { timeout: 120_000 }).toBe(replicas);
  expect(await podCountOf(follower)).toBe(replicas);
  expect(await podCountOf(await smallServer())).toBe(replicas);
});
