import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { scratchFolder } from "../../test/support/folders.ts";
import { revisionOf } from "../model/object.ts";
import { LocalStore } from "./local-store.ts";
import { openDatabase } from "./sqlite/driver.ts";
import { SqliteJournal } from "./sqlite/journal.ts";

const entry = (name, value, deleted = false) => ({
  resource: "things",
  object: { metadata: { name }, value },
  deleted,
});
const valuesIn = async (store) => ((await store.snapshot()).objects.get("things") ?? []).map(({ value }) => value);
const databasePath = () => join(scratchFolder(), "wherry.db");

function closing(store) {
  onTestFinished(() => store.close());
  return store;
}
const openSqlite = (path = databasePath()) => closing(new LocalStore(SqliteJournal.open(path), setImmediate));

describe.each([
  ["memory", () => closing(new LocalStore())],
  ["SQLite", () => openSqlite()],
])("the store's contract: %s", (_name, open) => {
  test("a write takes the next revision, and needs the right one", async () => {
    const store = open();
    const first = await store.write(entry("a", 1), 0);
    expect(await store.write(entry("a", 2), 0)).toBeUndefined();
    const second = await store.write(entry("a", 3), revisionOf(first));
    expect(await store.write(entry("a", 4, true), revisionOf(first))).toBeUndefined();
    expect([revisionOf(second), await store.barrier()]).toEqual([revisionOf(first) + 1, revisionOf(second)]);
    expect(await valuesIn(store)).toEqual([3]);
  });

  test("of writes that race one wins, and a loser can read it at once", async () => {
    const store = open();
    const attempt = async (value) => ((await store.write(entry("a", value), 0)) ? "won" : valuesIn(store));
    expect(await Promise.all([1, 2, 3].map(attempt))).toEqual(["won", [1], [1]]);
  });

  test("a watch replays from a revision and then follows, until history is gone", async () => {
    const store = open();
    const first = await store.write(entry("a", 1), 0);
    await store.write(entry("b", 2), 0);
    const seen = [];
    const stop = store.watch(revisionOf(first), ({ object, deleted }) => seen.push([object.value, deleted]));
    await store.write(entry("a", 1, true), revisionOf(first));
    stop();
    await Promise.all(Array.from({ length: 1_000 }, (_, index) => store.write(entry(`c${index}`, index), 0)));
    expect(seen).toEqual([
      [2, false],
      [1, true],
    ]);
    expect(() => store.watch(revisionOf(first), () => {})).toThrow("too old resource version");
  });

  test("a snapshot loads into an empty store, and into no other", async () => {
    const [source, copy] = [open(), open()];
    await source.write(entry("a", 1), 0);
    const snapshot = await source.snapshot();
    await copy.load(snapshot);
    expect(await copy.snapshot()).toEqual(snapshot);
    await expect(copy.load(snapshot)).rejects.toThrow("empty store");
  });
});

test("nothing is seen before it is durable, and a failed commit takes what was staged on it", async () => {
  const commits = [];
  const append = () => new Promise((resolve, reject) => commits.push({ resolve, reject }));
  const store = new LocalStore({ read: () => ({ revision: 1, objects: new Map() }), append });
  const first = store.write(entry("a", 1), 0);
  await expect.poll(() => commits.length).toBe(1);
  const second = store.write(entry("a", 2), 2);
  expect(await valuesIn(store)).toEqual([]);
  commits[0].reject(new Error("disk full"));
  expect((await Promise.allSettled([first, second])).map(({ reason }) => reason.message)).toEqual([
    "disk full",
    "disk full",
  ]);

  const retry = store.write(entry("a", 3), 0);
  await expect.poll(() => commits.length).toBe(2);
  commits[1].resolve();
  await retry;
  expect(await valuesIn(store)).toEqual([3]);
});

test("SQLite comes back whole and compacted, and its revisions never go back", async () => {
  const path = databasePath();
  const store = openSqlite(path);
  await store.write(entry("kept", 2n ** 63n - 1n), 0);
  const churn = async (name) => store.write(entry(name, 0, true), revisionOf(await store.write(entry(name, 0), 0)));
  await Promise.all(Array.from({ length: 1_500 }, (_, index) => churn(`gone-${index}`)));
  const before = await store.snapshot();
  await store.close();

  const reopened = openSqlite(path);
  expect(await reopened.snapshot()).toEqual(before);
  await reopened.close();
  expect(openDatabase(path).prepare("SELECT count(*) AS rows FROM log").get().rows).toBe(1);
});

test("SQLite refuses a file that is in use, newer, or no database, and leaves it as it is", async () => {
  const path = databasePath();
  const store = openSqlite(path);
  expect(() => SqliteJournal.open(path)).toThrow("in use by another process");
  await store.close();

  const newer = readFileSync(path);
  newer.writeUInt32BE(99, 60);
  for (const [bytes, message] of [
    [newer, "has format 99"],
    [Buffer.alloc(4_096, "x"), "is damaged"],
  ]) {
    const other = databasePath();
    writeFileSync(other, bytes);
    expect(() => SqliteJournal.open(other)).toThrow(message);
    expect(readFileSync(other).equals(bytes)).toBe(true);
  }
});
