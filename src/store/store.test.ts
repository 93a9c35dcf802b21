import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { scratchFolder } from "../../test/support/folders.ts";
import { entry, storeContract, valuesIn } from "../../test/support/store-contract.ts";
import { revisionOf } from "../model/meta/object.ts";
import { LocalStore } from "./local-store.ts";
import { openDatabase } from "./sqlite/driver.ts";
import { SqliteJournal } from "./sqlite/journal.ts";

const databasePath = () => join(scratchFolder(), "wherry.db");

function closing(store) {
  onTestFinished(() => store.close());
  return store;
}
const openSqlite = async (path = databasePath()) =>
  closing(new LocalStore(await SqliteJournal.open(path), setImmediate));

describe("the store's contract: memory", () => storeContract(() => closing(new LocalStore())));
describe("the store's contract: SQLite", () => storeContract(() => openSqlite()));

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
  const store = await openSqlite(path);
  await store.write(entry("kept", 2n ** 63n - 1n), 0);
  const churn = async (name) => store.write(entry(name, 0, true), revisionOf(await store.write(entry(name, 0), 0)));
  await Promise.all(Array.from({ length: 1_500 }, (_, index) => churn(`gone-${index}`)));
  const before = await store.snapshot();
  await store.close();

  const reopened = await openSqlite(path);
  expect(await reopened.snapshot()).toEqual(before);
  await reopened.close();
  expect((await openDatabase(path).prepare("SELECT count(*) AS rows FROM log")).get().rows).toBe(1);
});

test("SQLite refuses a file that is in use, newer, or no database, and leaves it as it is", async () => {
  const path = databasePath();
  const store = await openSqlite(path);
  await expect(SqliteJournal.open(path)).rejects.toThrow("in use by another process");
  await store.close();

  const newer = readFileSync(path);
  newer.writeUInt32BE(99, 60);
  for (const [bytes, message] of [
    [newer, "has format 99"],
    [Buffer.alloc(4_096, "x"), "is damaged"],
  ]) {
    const other = databasePath();
    writeFileSync(other, bytes);
    await expect(SqliteJournal.open(other)).rejects.toThrow(message);
    expect(readFileSync(other).equals(bytes)).toBe(true);
  }
});
