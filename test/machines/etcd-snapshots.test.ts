// etcd's own snapshots: going back to one, and those that hold the keys of earlier releases.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { eventually, runWherry } from "../containers/host.ts";
import { scratchFolder } from "../support/folders.ts";
import { wherry } from "../support/processes.ts";
import { freePorts } from "../support/reference.ts";
import { startEtcd } from "./etcd.ts";

const core = "/api/v1/namespaces/default";
const pod = (name) => ({ body: { metadata: { name }, spec: { containers: [{ name: "main", image: "app:1" }] } } });
const configMap = (name, text = "") => ({ body: { metadata: { name }, data: { text } } });

// After few writes, the restored cluster soon passes the revision that the node has seen, so no error tells the node.
test.for([0, 500])(
  "after a restore that undoes %i more writes, a joined node lists again and runs its pods",
  async (writes) => {
    const etcd = await startEtcd();
    const flags = ["--nodes", "0", "--port", `${await freePorts()}`];
    const before = await etcd.startServer(...flags);
    const { stdout: line } = await runWherry("token", "create", "--kubeconfig", before.path);
    await wherry([...line.trim().split(" ").slice(1), "--data-dir", scratchFolder()]).printed(/^Joined/m);
    const phases = async () => {
      const { items } = (await before.call("GET", `${core}/pods`)).body;
      return Object.fromEntries(items.map(({ metadata, status }) => [metadata.name, status.phase]));
    };
    for (const name of ["kept", "back"]) await before.call("POST", `${core}/pods`, pod(name));
    await eventually(async () => expect(await phases()).toEqual({ kept: "Running", back: "Running" }));
    const snapshot = join(scratchFolder(), "snapshot");
    await etcd.etcdctl("snapshot", "save", snapshot);
    for (let index = 0; index < writes; index++)
      await before.call("POST", `${core}/configmaps`, configMap(`c${index}`));
    await before.call("DELETE", `${core}/pods/back`);
    await before.call("POST", `${core}/pods`, pod("undone"));
    await eventually(async () => expect(await phases()).toEqual({ kept: "Running", undone: "Running" }));

    await etcd.restore(snapshot);
    expect(await before.ended).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("no longer holds the cluster"),
    });
    const { call } = await etcd.startServer(...flags);
    for (const name of ["undone", "new"]) await call("POST", `${core}/pods`, pod(name));
    // Only its node can finish the deletion of a pod.
    await call("DELETE", `${core}/pods/back`);
    await eventually(async () =>
      expect(await phases()).toEqual({ kept: "Running", undone: "Running", new: "Running" }),
    );
  },
);

async function etcdInFormat(format) {
  const etcd = await startEtcd();
  const snapshot = join(scratchFolder(), "snapshot");
  writeFileSync(snapshot, gunzipSync(readFileSync(`test/formats/etcd-${format}`)));
  await etcd.restore(snapshot);
  const storedFormat = async () => JSON.parse(await etcd.etcdctl("get", "/wherry/origin", "--print-value-only")).format;
  return { ...etcd, storedFormat };
}

test.for([1, 2])("format %i opens with its objects and their versions, and stays as it is", async (format) => {
  const etcd = await etcdInFormat(format);
  const { call } = await etcd.startServer();
  expect((await call("GET", `${core}/secrets/word`)).body).toMatchObject({
    metadata: { resourceVersion: "218" },
    data: { word: btoa("sesame") },
  });
  const { text } = (await call("GET", `${core}/configmaps/quotes`)).body.data;
  expect(text === '"'.repeat(format === 1 ? 780_000 : 1_000_000)).toBe(true);
  expect((await call("POST", `${core}/configmaps`, configMap("small"))).code).toBe(201);
  expect(await etcd.storedFormat()).toBe(format);
  expect((await call("DELETE", `${core}/configmaps/quotes`)).code).toBe(200);
});

test("the first compressed object upgrades format 1, while other writes go on", async () => {
  const etcd = await etcdInFormat(1);
  const servers = [await etcd.startServer(), await etcd.startServer()];
  const create = async (index) => {
    const text = index % 20 === 9 || index % 20 === 10 ? '"'.repeat(1e6) : "";
    return (await servers[index % 2].call("POST", `${core}/configmaps`, configMap(`c${index}`, text))).code;
  };
  let isOver = false;
  const codes = [];
  const small = [0, 1, 2, 3].map(async (writer) => {
    for (let index = 100 + writer; !isOver; index += 20) codes.push(await create(index));
  });
  codes.push(...(await Promise.all([9, 10].map(create))));
  isOver = true;
  await Promise.all(small);
  expect([new Set(codes), await etcd.storedFormat()]).toEqual([new Set([201]), 2]);

  const versionsOn = async ({ call }) => {
    const lists = await Promise.all(["configmaps", "secrets"].map((plural) => call("GET", `${core}/${plural}`)));
    return lists.flatMap(({ body }) => body.items.map(({ metadata }) => [metadata.name, metadata.resourceVersion]));
  };
  const versions = await versionsOn(servers[0]);
  const later = await etcd.startServer();
  expect([await versionsOn(servers[1]), await versionsOn(later)]).toEqual([versions, versions]);
  const word = (await later.call("GET", `${core}/secrets/word`)).body;
  expect((await later.call("PUT", `${core}/secrets/word`, { body: { ...word, data: {} } })).code).toBe(200);
});
