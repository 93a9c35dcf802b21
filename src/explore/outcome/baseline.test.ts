import { createHash, randomUUID } from "node:crypto";
import { expect, test } from "vitest";
import { configMaps, secrets } from "../../model/generated/resources.ts";
import { Baseline } from "./baseline.ts";
import { IgnoredFields } from "./ignored-fields.ts";

const random = () => `r${randomUUID().slice(0, 8)}`;
const objectOf = (kind, name, rest = {}, metadata = {}) => ({
  kind,
  metadata: { namespace: "default", name, uid: randomUUID(), ...metadata },
  ...rest,
});
const map = (name, data = {}, metadata = {}) => objectOf("ConfigMap", name, { data }, metadata);
const secret = (password) => objectOf("Secret", "login", { data: { password: btoa(password) } });

/** A write of the operator's in step 1. */
const write = (object, rest = {}) => ({
  step: 1,
  resource: (object.kind === "Secret" ? secrets : configMaps).id,
  object,
  request: { verb: "create" },
  ...rest,
});
const madeAndDeleted = (object) => [write(object), write(object, { previous: object, deleted: true })];

function learnt(makeRun, ignored = []) {
  const baseline = new Baseline(
    { revision: 1, objects: new Map() },
    [0, 1, 2, 3].map((index) => makeRun(index)),
    new IgnoredFields(ignored),
  );
  return (writes, step = 1, unseenStep = undefined) =>
    baseline.differencesAfter(step, writes, unseenStep).map(({ message }) => message);
}

test("uids, times, random names and the order of lists make no difference", () => {
  const run = (index) => {
    const child = map(`backup-${random()}`);
    const hosts = index === 9 ? ["b", "a"] : ["a", "b"];
    const times = { at: new Date(index === 9 ? 0 : 1e12).toISOString(), unix: Date.now() + (index === 9 ? 5000 : 0) };
    const data = {
      ...times,
      hosts,
      uid: child.metadata.uid,
      url: `http://${child.metadata.name}.svc`,
      [random()]: "x",
    };
    return [write(child), write(map("index", data))];
  };
  expect(learnt(run)(run(9))).toEqual([]);
});

test("a field that is changed, missing or added is a difference, unless it is ignored", () => {
  const run = () => [write(map("a", { size: "1", token: random() }))];
  const faulty = [write(map("a", { size: "2", note: "failed" }))];
  expect(learnt(run)(faulty)).toEqual([
    'ConfigMap default/a has "2" in data.size, and "1" without the fault',
    "ConfigMap default/a has nothing in data.token, and a value without the fault",
    'ConfigMap default/a has "failed" in data.note, and nothing without the fault',
  ]);
  expect(learnt(run, ["ConfigMap.data.*e"])(faulty)).toHaveLength(1);
  expect(learnt(run, ["ConfigMap"])(faulty)).toEqual([]);
});

test("a reference to an object that has been replaced is a difference", () => {
  const run = (old = map("target"), current = old) => [write(current), write(map("a", { uid: old.metadata.uid }))];
  const old = map("target");
  expect(learnt(() => run())([...madeAndDeleted(old), ...run(old, map("target"))])).toEqual([
    "ConfigMap default/target was created twice, and once without the fault",
    "ConfigMap default/target was deleted once, and never without the fault",
    expect.stringContaining('has "<uid of a deleted ConfigMap target>" in data.uid'),
  ]);
});

test("a child that is made for an owner that has gone, and collected, is no difference", () => {
  const late = map("child", {}, { ownerReferences: [{ uid: "gone" }] });
  expect(
    learnt(() => madeAndDeleted(map("child")))([...madeAndDeleted(map("child")), ...madeAndDeleted(late)]),
  ).toEqual([]);
});

test.for([
  ["itself", (password) => `postgres://app:${password}@db`],
  ["its checksum", (password) => createHash("sha256").update(password).digest("hex")],
])("a random password must match the copy of %s", ([, copyOf]) => {
  const run = (password = random(), copied = password) => [
    write(secret(password)),
    write(map("a", { url: copyOf(copied) })),
  ];
  const differences = learnt(() => run());
  expect(differences(run())).toEqual([]);
  expect(differences(run(random(), random()))).toEqual([
    "ConfigMap default/a has a value in data.url that does not match data.password of Secret default/login, as it does without the fault",
  ]);
});

test("no difference shows a Secret's value", () => {
  const run = (password) => [write(secret(password)), write(map("a", { url: `app:${password}` }))];
  const messages = learnt(() => run("hunter2"))(run("swordfish"));
  expect(messages).toHaveLength(2);
  expect(messages.join()).not.toMatch(/hunter2|swordfish/);
});

test("an operator that never saw a step need not have made that step's objects", () => {
  const second = () => write(map("for-v2"), { step: 2 });
  const differences = learnt(() => [write(map("for-v1")), second()]);
  expect(differences([second()], 2)).toEqual(["ConfigMap default/for-v1 is missing"]);
  expect(differences([second()], 2, 1)).toEqual([]);
  expect(differences([], 2, 1)).toEqual(["ConfigMap default/for-v2 is missing"]);
});
