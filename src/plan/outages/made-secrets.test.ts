import { describe, expect, test } from "vitest";
import { workload } from "../../../test/support/cluster.ts";
import { planOf, problemsOf, running, secret } from "../../../test/support/plan.ts";
import { parseAssumed } from "../start/stand-ins.ts";

const reading = (key) =>
  workload(
    "Deployment",
    "web",
    running("app:1", { env: [{ name: "A", valueFrom: { secretKeyRef: { name: "db", key } } }] }),
  );
const sealed = (keys, annotations = {}) => ({
  apiVersion: "bitnami.com/v1alpha1",
  kind: "SealedSecret",
  metadata: { name: "db", annotations },
  spec: { encryptedData: Object.fromEntries(keys.map((key) => [key, "AgB"])) },
});
const external = (keys, spec = {}) => ({
  apiVersion: "external-secrets.io/v1",
  kind: "ExternalSecret",
  metadata: { name: "from-vault" },
  spec: { target: { name: "db" }, data: keys.map((secretKey) => ({ secretKey })), ...spec },
});
const problemsFrom = async (from, to, prune = true) => problemsOf(await planOf(from, to, { prune }));

describe.for([
  ["a SealedSecret", sealed],
  ["an ExternalSecret", external],
])("%s", ([, making]) => {
  const start = [making(["a"]), reading("a")];

  test.for([
    ["lacks a key that is newly read", [making(["a"]), reading("b")], ["error stuck-rollout web"]],
    ["gains the key with its reader", [making(["b"]), reading("b")], []],
    ["loses a key that is read", [making(["b"]), reading("a")], ["error cannot-replace web"]],
    ["goes", [reading("a")], ["warning missing-config web"]],
    ["gives way to a Secret", [secret("db", { stringData: { a: "1" } }), reading("a")], []],
  ])("%s", async ([, to, problems]) => expect(await problemsFrom(start, to)).toEqual(problems));

  test("that is not pruned keeps its Secret", async () => {
    expect(await problemsFrom(start, [reading("a")], false)).toEqual([]);
  });

  test("is not blamed for a key that the start lacked too", async () => {
    expect(await problemsFrom([making(["b"]), reading("a")], [making(["c"]), reading("a")])).toEqual([]);
  });
});

test("--assume-exists gives a Secret the keys that its maker lacks", async () => {
  const assumed = [parseAssumed("secret/db")];
  const plan = await planOf([sealed(["a"]), reading("a")], [sealed(["a"]), reading("b")], { assumed });
  expect(problemsOf(plan)).toEqual([]);
});

test.for([
  ["only patches its Secret", sealed(["a"], { "sealedsecrets.bitnami.com/patch": "true" })],
  ["extracts keys", external(["a"], { dataFrom: [{ extract: { key: "db" } }] })],
  ["has a template of that key", external(["a"], { target: { name: "db", template: { data: { b: "{{ .a }}" } } } })],
])("a maker that %s may provide a new key", async ([, maker]) => {
  expect(await problemsFrom([maker, reading("a")], [maker, reading("b")])).toEqual([]);
});
