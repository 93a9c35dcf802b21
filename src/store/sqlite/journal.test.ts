import { copyFileSync, readdirSync, readFileSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { scratchFolder } from "../../../test/support/folders.ts";
import { seededRandom } from "../../model/interfaces/random.ts";
import { revisionOf } from "../../model/meta/object.ts";
import { LocalStore } from "../local-store.ts";
import { type Database, openDatabase } from "./driver.ts";
import { SqliteJournal } from "./journal.ts";

const entry = (name, value) => ({ resource: "things", object: { metadata: { name }, value }, deleted: false });
const namesIn = async (store) => (await store.snapshot()).objects.get("things").map(({ metadata }) => metadata.name);
const filesIn = (folder) => readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), "latin1")]);

async function open(folder) {
  const store = new LocalStore(await SqliteJournal.open(join(folder, "wherry.db")), setImmediate);
  onTestFinished(() => store.close());
  return store;
}

function overwrite(path, at, text) {
  const bytes = readFileSync(path);
  bytes.write(text, typeof at === "string" ? bytes.lastIndexOf(at) : at, "latin1");
  writeFileSync(path, bytes);
}

function flipBit(path, offset) {
  const bytes = readFileSync(path);
  bytes[offset < 0 ? bytes.length + offset : offset] ^= 1;
  writeFileSync(path, bytes);
}

test("a full disk fails the write, changes nothing, and writes work again once there is room", async () => {
  const folder = scratchFolder();
  const exec = vi.spyOn(Object.getPrototypeOf(openDatabase(":memory:")), "exec");
  const store = await open(folder);
  const database = exec.mock.contexts[0] as Database;
  exec.mockRestore();
  await store.write(entry("before", ""), 0);
  const before = await store.snapshot();
  await database.exec("PRAGMA max_page_count = 10");
  const large = entry("large", "x".repeat(400_000));
  for (const _attempt of [1, 2]) await expect(store.write(large, 0)).rejects.toThrow("disk is full");
  expect(await store.snapshot()).toEqual(before);

  await database.exec("PRAGMA max_page_count = 1000");
  await store.write(large, 0);
  await store.close();
  expect(await namesIn(await open(folder))).toEqual(["before", "large"]);
});

test.each([
  ["a page of rubbish", false, (path) => overwrite(path, 4 * 16_384, "\xff".repeat(16_384))],
  ["half of it gone", false, (path) => truncateSync(path, statSync(path).size / 2)],
  ["a row that is no JSON", false, (path) => overwrite(path, '{"metadata"', "rubbish")],
  ["a wrong revision", false, (path) => overwrite(path, '"resourceVersion":"2"', '"resourceVersion":"7"')],
  ["a changed value", false, (path) => overwrite(path, "xxxxx", "xxyxx")],
  ["nothing left of it", false, (path) => truncateSync(path)],
  ["nothing left but its log", true, (path) => truncateSync(path)],
  ["a changed salt in the log's header", true, (path) => flipBit(`${path}-wal`, 17)],
  ["a changed page in the log", true, (path) => flipBit(`${path}-wal`, 5_000)],
  ["a changed salt in a frame of the log", true, (path) => flipBit(`${path}-wal`, 32 + 9)],
  ["a log without a header", true, (path) => overwrite(`${path}-wal`, 0, "rubbish")],
])("a database with %s is refused and left as it is", async (_name, hasCrashed, damage) => {
  const source = scratchFolder();
  const folder = scratchFolder();
  const store = await open(source);
  await Promise.all(Array.from({ length: 100 }, (_, index) => store.write(entry(`${index}`, "x".repeat(500)), 0)));
  await store.write(entry("last", ""), 0);
  if (!hasCrashed) await store.close();
  for (const name of readdirSync(source)) copyFileSync(join(source, name), join(folder, name));
  const path = join(folder, "wherry.db");
  damage(path);
  const damaged = filesIn(folder);
  await expect(SqliteJournal.open(path, { mustHaveData: true })).rejects.toThrow("is damaged, and was left as it is");
  expect(filesIn(folder)).toEqual(damaged);
});

test("the files level off while one large object is rewritten", async () => {
  const folder = scratchFolder();
  const store = await open(folder);
  let revision = 0;
  const rewrite = async (times) => {
    for (let count = 0; count < times; count++) {
      revision = revisionOf(await store.write(entry("large", "x".repeat(2 ** 20)), revision));
    }
    return readdirSync(folder).reduce((bytes, name) => bytes + statSync(join(folder, name)).size, 0);
  };
  const settled = await rewrite(24);
  expect(await rewrite(24)).toBeLessThan(settled * 1.2);
});

test("a last transaction that a crash has torn is dropped, and is no damage", async () => {
  const source = scratchFolder();
  const folder = scratchFolder();
  const store = await open(source);
  for (const name of ["first", "torn"]) await store.write(entry(name, "x".repeat(40_000)), 0);
  for (const name of readdirSync(source)) copyFileSync(join(source, name), join(folder, name));
  flipBit(join(folder, "wherry.db-wal"), -20_000);
  expect(await namesIn(await open(folder))).toEqual(["first"]);
});

test("the files level off although no single run writes enough to compact", async () => {
  const folder = scratchFolder();
  let revision = 0;
  for (let run = 0; run < 12; run++) {
    const store = await open(folder);
    for (let count = 0; count < 4; count++)
      revision = revisionOf(await store.write(entry("a", "x".repeat(2 ** 20)), revision));
    await store.close();
  }
  expect(statSync(join(folder, "wherry.db")).size).toBeLessThan(24 * 2 ** 20);
});

test("the value of a Secret that was replaced or deleted is in no file", async () => {
  const folder = scratchFolder();
  const store = await open(folder);
  const random = seededRandom(1);
  const live = new Map();
  const gone = [];
  for (let step = 0; step < 600; step++) {
    const resource = random.below(3) === 0 ? "secrets" : "things";
    const key = `${resource}-${random.below(25)}`;
    const previous = live.get(key);
    const deleted = previous !== undefined && random.below(3) === 0;
    const marker = `<value ${step}>`;
    const object = {
      metadata: { name: key },
      value: marker.repeat(1 + random.below(random.below(4) === 0 ? 3_000 : 100)),
    };
    const revision = revisionOf(await store.write({ resource, object, deleted }, previous?.revision ?? 0));
    if (previous && resource === "secrets") gone.push(previous.marker);
    if (deleted) live.delete(key);
    else live.set(key, { revision, marker });
  }
  const everything = filesIn(folder).join();
  expect([...live.values()].filter(({ marker }) => !everything.includes(marker))).toEqual([]);
  expect(gone.length).toBeGreaterThan(100);
  expect(gone.filter((marker) => everything.includes(marker))).toEqual([]);
});
