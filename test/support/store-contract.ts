// What every store must do. The memory and SQLite stores run this in `npm test`, and etcd's in `npm run test:machines`.
import { expect, test } from "vitest";
import { revisionOf } from "../../src/model/meta/object.ts";

export const entry = (name, value, deleted = false) => ({
  resource: "things",
  object: { metadata: { name }, value },
  deleted,
});
export const valuesIn = async (store) =>
  ((await store.snapshot()).objects.get("things") ?? []).map(({ value }) => value);

/** `open` gives a store that is empty, and closes with the test. */
export function storeContract(open) {
  test("a write takes the next revision, and needs the right one", async () => {
    const store = await open();
    const first = await store.write(entry("a", 1), 0);
    expect(await store.write(entry("a", 2), 0)).toBeUndefined();
    const second = await store.write(entry("a", 3), revisionOf(first));
    expect(await store.write(entry("a", 4, true), revisionOf(first))).toBeUndefined();
    expect([revisionOf(second), await store.barrier()]).toEqual([revisionOf(first) + 1, revisionOf(second)]);
    expect(await valuesIn(store)).toEqual([3]);
  });

  test("of writes that race one wins, and a loser can read it at once", async () => {
    const store = await open();
    const attempt = async (value) => ((await store.write(entry("a", value), 0)) ? "won" : valuesIn(store));
    const outcomes = await Promise.all([1, 2, 3].map(attempt));
    const winner = outcomes.indexOf("won") + 1;
    expect(outcomes.filter((outcome) => outcome !== "won")).toEqual([[winner], [winner]]);
  });

  test("a write is refused unless its preconditions hold, even against a write in flight", async () => {
    const store = await open();
    const at = (name, revision) => [{ resource: "things", name: { name }, revision }];
    const first = await store.write(entry("a", 1), 0);
    expect(await store.write(entry("b", 2), 0, at("a", 0))).toBeUndefined();
    expect(await store.write(entry("b", 3), 0, [...at("a", revisionOf(first)), ...at("absent", 0)])).toBeDefined();

    const [second, guarded] = await Promise.all([
      store.write(entry("a", 4), revisionOf(first)),
      store.write(entry("c", 5), 0, at("a", revisionOf(first))),
    ]);
    expect(guarded ? revisionOf(guarded) : 0).toBeLessThan(revisionOf(second));
    expect(await store.write(entry("d", 6), 0, at("a", revisionOf(first)))).toBeUndefined();
  });

  test("a follower gets what the store holds, and then each write in order", async () => {
    const store = await open();
    const first = await store.write(entry("a", 1), 0);
    await store.barrier();
    const seen = [];
    const held = store.follow(({ object, deleted }) => seen.push([object.value, deleted]));
    await store.write(entry("b", 2), 0);
    await store.write(entry("a", 1, true), revisionOf(first));
    await store.barrier();
    expect(held).toEqual({ revision: revisionOf(first), objects: new Map([["things", [first]]]) });
    expect(seen).toEqual([
      [2, false],
      [1, true],
    ]);
  });

  test("a snapshot loads into an empty store, and into no other", async () => {
    const source = await open();
    const copy = await open();
    await source.write(entry("a", 1), 0);
    const snapshot = await source.snapshot();
    await copy.load(snapshot);
    expect(await copy.snapshot()).toEqual(snapshot);
    await expect(copy.load(snapshot)).rejects.toThrow("empty store");
  });

  test("a deletion shows the state that it was given, and frees the key", async () => {
    const store = await open();
    const first = await store.write(entry("a", 2n ** 63n - 1n), 0);
    const seen = [];
    await store.barrier();
    store.follow(({ object }) => seen.push(object));
    const last = await store.write(entry("a", "last", true), revisionOf(first));
    expect(await store.write(entry("a", 1), revisionOf(last))).toBeUndefined();
    const again = await store.write(entry("a", "again"), 0);
    expect(seen).toEqual([last, again]);
    expect(seen.map(({ value }) => value)).toEqual(["last", "again"]);
  });

  test("loaded objects keep their revisions, and writes go on from the snapshot's", async () => {
    const store = await open();
    const things = [7, 9].map((revision) => ({ metadata: { name: `at-${revision}`, resourceVersion: `${revision}` } }));
    await store.load({ revision: 10 ** 14, objects: new Map([["things", things]]) });
    for (const wrong of [0, 9, 10 ** 14]) expect(await store.write(entry("at-7", 1), wrong)).toBeUndefined();
    expect(revisionOf(await store.write(entry("at-7", 1), 7))).toBe(10 ** 14 + 1);
    expect(await store.write(entry("at-7", 2), 7)).toBeUndefined();
  });
}
