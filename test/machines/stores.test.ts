// The etcd store, and servers that share it.
import { randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { revisionOf } from "../../src/model/meta/object.ts";
import { createAuthority, issueClientCertificate, issueServerCertificate } from "../../src/pki/certificates.ts";
import { EtcdStore } from "../../src/store/etcd/etcd-store.ts";
import { realClock } from "../../src/time/real-clock.ts";
import { eventually, runWherry } from "../containers/host.ts";
import { scratchFolder } from "../support/folders.ts";
import { up } from "../support/processes.ts";
import { entry, storeContract, valuesIn } from "../support/store-contract.ts";
import { faultyPathTo, startEtcd } from "./etcd.ts";

const core = "/api/v1/namespaces/default";
const named = (name, rest = {}) => ({ body: { metadata: { name }, ...rest } });
const times = (count, make) => Promise.all(Array.from({ length: count }, (_, index) => make(index)));
const refusal = (text) => ({ code: 1, stderr: expect.stringMatching(new RegExp(`^wherry: .*${text}.*\\n$`)) });

describe("the etcd store", () => {
  let etcd: Awaited<ReturnType<typeof startEtcd>>;
  let count = 0;
  beforeAll(async () => {
    etcd = await startEtcd({ atEnd() {} });
  });
  async function open(prefix = `/store-${count++}`, endpoints = [etcd.url]) {
    const store = await EtcdStore.open({ endpoints, prefix }, realClock, () => {});
    onTestFinished(() => store.close());
    return store;
  }

  describe("the store's contract", () => storeContract(open));

  test("its size is etcd's, and unknown while etcd does not answer", async () => {
    const path = await faultyPathTo(etcd.url);
    const store = await open("/size", [path.url]);
    expect(await store.sizeBytes()).toBeGreaterThan(4_096);
    path.isCut = true;
    expect(await store.sizeBytes()).toBeUndefined();
  });

  test("a write whose answer is lost is reported as made, and is made once", async () => {
    const path = await faultyPathTo(etcd.url);
    const store = await open("/lost", [path.url, etcd.url]);
    const other = await open("/lost");
    const seen = [];
    other.follow(({ object }) => seen.push(object));
    path.losesAnswerTo = "unanswered";
    const stored = await store.write(entry("a", "unanswered"), 0);
    await other.barrier();
    expect([path.losesAnswerTo, seen]).toEqual([undefined, [stored]]);
  });

  test("a barrier on one server shows what another acknowledged, though other programs write to etcd too", async () => {
    const one = await open("/two");
    const other = await open("/two", ["http://127.0.0.1:1", etcd.url]);
    for (let step = 0, revision = 0; step < 50; step++) {
      revision = revisionOf(await one.write(entry("a", step), revision));
      if (step % 25 === 0) await etcd.etcdctl("put", "/other", "again");
      expect([await other.barrier(), await valuesIn(other)]).toEqual([revision, [step]]);
    }
  });

  test("a large snapshot loads over one that was cut short, which nothing opens, as nothing does a newer format", async () => {
    const things = await times(1_200, (index) => ({
      metadata: { name: `thing-${1_000 + index}`, resourceVersion: `${index + 2}` },
      value: "x".repeat(index < 4 ? 900_000 : 10),
    }));
    const fill = (list) =>
      EtcdStore.fill({ endpoints: [etcd.url], prefix: "/big" }, realClock, {
        revision: 5_000,
        objects: new Map([["things", list]]),
      });
    const tooLarge = entry("large", randomBytes(1_800_000).toString("base64")).object;
    await expect(fill([entry("stray", 1).object, tooLarge])).rejects.toThrow(
      /cannot take \/big\/objects\/things\/large \(18\d+ bytes\)/,
    );
    await expect(open("/big")).rejects.toThrow("a restore that did not finish");
    await fill(things);
    expect((await (await open("/big")).snapshot()).objects.get("things")).toEqual(things);
    await etcd.etcdctl("put", "/newer/origin", '{"format":9}');
    await expect(open("/newer")).rejects.toThrow("etcd holds format 9");
  });
});

test("two servers never give out an address, a node port or quota twice", async () => {
  const etcd = await startEtcd();
  const servers = await times(2, () => etcd.startServer("--nodes", "0"));
  const post = (index, plural, options) => servers[index % 2].call("POST", `${core}/${plural}`, options);
  const made = async (count, send) =>
    (await times(count, send)).filter(({ code }) => code === 201).map(({ body }) => body);
  const service = (name, spec) => named(name, { spec: { ports: [{ port: 80 }], ...spec } });
  const any = await made(60, (index) => post(index, "services", service(`any-${index}`, { type: "NodePort" })));
  for (const pick of [({ spec }) => spec.clusterIP, ({ spec }) => spec.ports[0].nodePort]) {
    expect(new Set(any.map(pick)).size).toBe(60);
  }
  expect(
    await made(20, (index) => post(index, "services", service(`same-${index}`, { clusterIP: "10.96.0.77" }))),
  ).toHaveLength(1);

  await post(0, "resourcequotas", named("quota", { spec: { hard: { secrets: "0" } } }));
  for (let round = 1; round <= 5; round++) {
    const body = { spec: { hard: { secrets: `${round * 3}` } } };
    const type = "application/merge-patch+json";
    await servers[0].call("PATCH", `${core}/resourcequotas/quota`, { body, type });
    await eventually(async () => {
      expect((await servers[1].call("GET", `${core}/resourcequotas/quota`)).body.status.hard).toEqual(body.spec.hard);
    });
    const fill = async (index) => {
      for (let attempt = 0; attempt < 4; attempt++)
        await post(index, "secrets", named(`s-${round}-${index}-${attempt}`));
    };
    await times(6, fill);
    expect((await servers[0].call("GET", `${core}/secrets`)).body.items).toHaveLength(round * 3);
  }
  await eventually(async () => {
    expect(await etcd.etcdctl("get", "--prefix", "--keys-only", "/wherry/objects/quotareservations")).toBe("");
  });
  for (const { child } of servers) child.kill("SIGINT");
  for (const { ended } of servers) expect(await ended).toMatchObject({ code: 0, stderr: "" });
});

test("a cluster moves from SQLite to etcd behind TLS, and back", async () => {
  const folder = scratchFolder();
  const authority = createAuthority();
  const member = issueServerCertificate(authority, ["127.0.0.1"]);
  const client = issueClientCertificate(authority, { commonName: "wherry" });
  const [ca, memberCert, memberKey, cert, key] = [authority.cert, member.cert, member.key, client.cert, client.key].map(
    (text, index) => {
      writeFileSync(join(folder, `${index}.pem`), text);
      return join(folder, `${index}.pem`);
    },
  );
  const etcd = await startEtcd({
    scheme: "https",
    flags: [`--cert-file=${memberCert}`, `--key-file=${memberKey}`, `--trusted-ca-file=${ca}`, "--client-cert-auth"],
    ctlFlags: [`--cacert=${ca}`, `--cert=${cert}`, `--key=${key}`],
  });
  const onEtcd = [
    ...etcd.storeFlags,
    "--etcd-ca",
    ca,
    "--etcd-cert",
    cert,
    "--etcd-key",
    key,
    "--data-dir",
    join(folder, "b"),
  ];
  const untrusting = runWherry("up", ...etcd.storeFlags, "--data-dir", join(folder, "d"));

  const first = await up(["--data-dir", join(folder, "a")]);
  const port = new URL(JSON.parse(first.kubeconfig).clusters[0].cluster.server).port;
  const secrets = [];
  let server = first;
  for (const flags of [onEtcd, ["--data-dir", join(folder, "c")]]) {
    secrets.push(
      (await first.call("POST", `${core}/secrets`, named(`s${secrets.length}`, { stringData: { a: "b" } }))).body,
    );
    expect(await runWherry("backup", join(folder, "backup"), "--kubeconfig", server.path)).toMatchObject({ code: 0 });
    const { resourceVersion } = (await first.call("POST", `${core}/secrets`, named("late"))).body.metadata;
    server.child.kill("SIGINT");
    await server.ended;
    expect(await runWherry("restore", join(folder, "backup"), ...flags)).toMatchObject({ code: 0, stderr: "" });
    server = await up([...flags, "--port", port]);
    for (const secret of secrets)
      expect((await first.call("GET", `${core}/secrets/${secret.metadata.name}`)).body).toEqual(secret);
    const watch = await first.call("GET", `${core}/secrets?watch=1&resourceVersion=${resourceVersion}`);
    expect(JSON.parse(watch.text).object.code).toBe(410);
  }
  expect(await runWherry("restore", join(folder, "backup"), ...onEtcd)).toMatchObject(
    refusal("holds a cluster already"),
  );
  expect(await untrusting).toMatchObject(refusal("cannot use etcd.*certificate"));
});

test("a server that missed compacted changes starts again, and one whose cluster is gone stops", async () => {
  const etcd = await startEtcd();
  const path = await faultyPathTo(etcd.url);
  const near = await etcd.startServer();
  const far = await up(["--store", "etcd", "--etcd-endpoints", path.url, "--data-dir", scratchFolder()]);
  const { resourceVersion } = (await far.call("GET", `${core}/secrets`)).body.metadata;
  path.isCut = true;
  for (const name of ["a", "b", "c"]) await near.call("POST", `${core}/secrets`, named(name));
  await etcd.etcdctl("compact", `${JSON.parse(await etcd.etcdctl("get", "/other", "-w", "json")).header.revision}`);
  path.isCut = false;
  await eventually(async () => expect((await far.call("GET", `${core}/secrets`)).body.items).toHaveLength(3));
  const watch = await far.call("GET", `${core}/secrets?watch=1&resourceVersion=${resourceVersion}`);
  expect(JSON.parse(watch.text).object.code).toBe(410);

  await etcd.etcdctl("del", "--prefix", "/wherry/");
  for (const { ended } of [near, far]) {
    expect(await ended).toMatchObject({ code: 1, stderr: expect.stringContaining("etcd no longer holds the cluster") });
  }
  expect(await etcd.etcdctl("get", "--prefix", "/wherry/")).toBe("");
});
