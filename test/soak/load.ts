// The clients of the soak test. Each is one round of work, which is repeated until the time is up.

import assert from "node:assert/strict";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import type { Random } from "../../src/model/interfaces/random.ts";
import { isMemoryRefusal, Records } from "./records.ts";

const core = "/api/v1/namespaces/default";
const SIZES = [100, 1_000, 10_000, 100_000, 1_000_000];
const ENCODINGS = [
  "application/json",
  "application/yaml",
  "application/vnd.kubernetes.protobuf",
  "application/json;as=Table;g=meta.k8s.io;v=v1",
];

export interface Client {
  round(caller, random: Random): Promise<void>;
  readonly records?: Records;
}

const pick = <T>(choices: readonly T[], random: Random) => choices[random.below(choices.length)];
const textOf = (name: string, step: number, length: number) => "".padEnd(length, `${name} ${step}\n`);

/** Fails on any answer but a success, a refusal for memory, or one of the given codes. */
async function send({ call }, method: string, path: string, options = {}, ...expectedCodes: number[]) {
  const reply = await call(method, path, options);
  const isExpected = reply.code < 300 || isMemoryRefusal(reply) || expectedCodes.includes(reply.code);
  assert(isExpected, `${method} ${path}: ${reply.text.slice(0, 500)}`);
}

function writer(prefix: string): Client {
  const records = new Records(`${core}/configmaps`, (name, step) => ({
    data: { text: textOf(name, step, SIZES[step % SIZES.length]) },
  }));
  return {
    records,
    async round(caller, random) {
      const name = `${prefix}-${random.below(20)}`;
      await (random.below(5) === 0 ? records.remove(caller, name) : records.write(caller, name));
      await sleep(random.below(100));
    },
  };
}

/** Stores large Secrets until the server refuses, keeps it full for a while, and deletes them. */
function filler(): Client {
  const records = new Records(`${core}/secrets`, (name, step) => ({ data: { text: btoa(textOf(name, step, 1e6)) } }));
  return {
    records,
    async round(caller, random) {
      for (let count = 0; await records.write(caller, `large-${count}`); count++)
        assert(count < 1_000, "nothing is refused");
      await sleep(random.below(10_000));
      for (const name of records.names) await records.remove(caller, name);
      await sleep(random.below(20_000));
    },
  };
}

const rollouts: Client = {
  async round(caller, random) {
    const name = `web-${random.below(3)}`;
    const labels = { app: name };
    const env = [{ name: "TEXT", value: textOf(name, random.below(1_000), pick(SIZES.slice(0, 3), random)) }];
    const template = { metadata: { labels }, spec: { containers: [{ name: "main", image: "app:1", env }] } };
    const spec = { replicas: random.below(100), selector: { matchLabels: labels }, template };
    const body = { apiVersion: "apps/v1", kind: "Deployment", metadata: { name }, spec };
    const path = `/apis/apps/v1/namespaces/default/deployments/${name}?fieldManager=soak&force=true`;
    await send(caller, "PATCH", path, { body, type: "application/apply-patch+yaml" });
    await sleep(random.below(3_000));
  },
};

/** A definition and a namespace come, are filled, and go. */
const definitions: Client = {
  async round(caller, random) {
    const id = random.below(4);
    const [group, namespace] = [`soak${id}.example.com`, `passing-${id}`];
    const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
    const versions = [{ name: "v1", served: true, storage: true, schema }];
    const spec = { group, scope: "Namespaced", names: { kind: "Widget", plural: "widgets" }, versions };
    const crds = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
    await send(caller, "POST", crds, { body: { metadata: { name: `widgets.${group}` }, spec } }, 409);
    await send(caller, "POST", "/api/v1/namespaces", { body: { metadata: { name: namespace } } }, 409);
    for (let count = 0; count < 10; count++) {
      const items = Array.from({ length: random.below(5_000) }, (_, index) => ({ index, name: `item ${index}` }));
      const body = { apiVersion: `${group}/v1`, kind: "Widget", metadata: { generateName: "w-" }, spec: { items } };
      // The definition or the namespace may be missing for lack of room, or still be going from an earlier round.
      await send(caller, "POST", `/apis/${group}/v1/namespaces/${namespace}/widgets`, { body }, 403, 404, 405);
    }
    await send(caller, "DELETE", `${crds}/widgets.${group}`, {}, 404);
    await send(caller, "DELETE", `/api/v1/namespaces/${namespace}`, {}, 404, 409);
    await sleep(random.below(5_000));
  },
};

const pathOf = (random: Random) => `${core}/${pick(["configmaps", "secrets", "pods"], random)}`;

const lister: Client = {
  async round({ open }, random) {
    const response = await open("GET", pathOf(random), { headers: { accept: pick(ENCODINGS, random) } });
    assert.equal(response.statusCode, 200);
    // The server may cut off a list whose objects are replaced faster than it is read.
    await response.forEach(() => {}).catch(({ code }) => assert.equal(code, "ECONNRESET"));
    await sleep(random.below(5_000));
  },
};

/** Opens a list or a watch, and reads nothing. */
const stalledReader: Client = {
  async round({ open }, random) {
    const response = await open("GET", pathOf(random) + pick(["", "?watch=1"], random));
    response.on("error", () => {});
    await sleep(random.below(90_000));
    response.destroy();
  },
};

/** Every event must follow from the one before: no object is added twice, or changed while it is absent. */
const watcher: Client = {
  async round({ open }) {
    const input = await open("GET", `${core}/configmaps?watch=1&timeoutSeconds=20`);
    const present = new Set();
    for await (const line of createInterface({ input })) {
      const { type, object } = JSON.parse(line);
      const { name } = object.metadata;
      assert.equal(present.has(name), type !== "ADDED", `a watch got ${type} for ${name}`);
      if (type === "DELETED") present.delete(name);
      else present.add(name);
    }
  },
};

export const clients: Record<string, Client> = {
  "first writer": writer("a"),
  "second writer": writer("b"),
  filler: filler(),
  rollouts,
  definitions,
  lister,
  watcher,
  ...Object.fromEntries([1, 2, 3, 4, 5, 6].map((number) => [`stalled reader ${number}`, stalledReader])),
};
