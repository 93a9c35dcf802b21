import { expect, test } from "vitest";
import { configMaps, leases, pods, secrets } from "../../model/generated/resources.ts";
import { Cache } from "../cache.ts";
import { LocalStore } from "../local-store.ts";

const KB = 1_000;
const author = { user: { username: "alice" } };

/** A cache with a budget of 1,000 KB, of which objects may take 800. */
async function smallCache(store = new LocalStore(), bytes = 1_000 * KB) {
  const cache = await Cache.open(store, undefined, bytes);
  const nameOf = (name) => ({ namespace: "default", name });
  const put = (resource, name, bytes, metadata = {}) =>
    cache.put(
      resource,
      { metadata: { ...nameOf(name), ...metadata }, text: "x".repeat(bytes) },
      cache.get(resource, nameOf(name)),
      author,
    );
  const remove = (resource, name) => cache.remove(resource, cache.get(resource, nameOf(name)), author);
  return { store, cache, put, remove };
}

test("growth past the budget is refused with the largest users, until something is deleted", async () => {
  const { put, remove } = await smallCache();
  await put(configMaps, "a", 200 * KB);
  await put(secrets, "a", 550 * KB);
  await expect(put(secrets, "b", 100 * KB)).rejects.toThrow(
    /secrets "b" is forbidden: exceeded the memory limit.* secrets in default \(0.5 MiB\), configmaps in default \(0.2 MiB\)/,
  );
  await expect(put(secrets, "a", 650 * KB)).rejects.toThrow("exceeded the memory limit");
  await remove(configMaps, "a");
  expect(await put(secrets, "b", 100 * KB)).toBeDefined();
});

test("writes in flight count, so a burst cannot pass the budget", async () => {
  const { put } = await smallCache(
    new LocalStore({ read: () => ({ revision: 1, objects: new Map() }), append: async () => {} }),
  );
  await put(secrets, "first", 500 * KB);
  const outcomes = await Promise.allSettled(["a", "b", "c", "d"].map((name) => put(secrets, name, 140 * KB)));
  expect(outcomes.map(({ status }) => status)).toEqual(["fulfilled", "fulfilled", "rejected", "rejected"]);
});

test("a cluster that opens past its budget takes no new object, but its upkeep and deletions go on", async () => {
  const { store, put: fill } = await smallCache(new LocalStore(), 10_000 * KB);
  await fill(secrets, "small", 1 * KB);
  await fill(secrets, "large", 2_000 * KB);
  const { put, remove } = await smallCache(store);
  await expect(put(secrets, "new", 1 * KB)).rejects.toThrow("exceeded the memory limit");
  expect(await put(leases, "node", 1 * KB)).toBeDefined();
  expect(await put(secrets, "small", 2 * KB)).toBeDefined();
  expect(await put(secrets, "large", 2_200 * KB, { deletionTimestamp: "2030-01-01T00:00:00Z" })).toBeDefined();
  expect(await remove(secrets, "large")).toBeDefined();
});

test("small updates cannot grow objects for ever, and leave room for those of controllers", async () => {
  const { cache, put } = await smallCache();
  const growing = async () => {
    for (let size = 0; size < 1_000; size += 10) await put(secrets, "a", size * KB);
  };
  await expect(growing()).rejects.toThrow("exceeded the memory limit");
  const stored = cache.get(secrets, { namespace: "default", name: "a" });
  const controller = { ...author, record: { cause: { reason: "its status has changed" } } };
  expect(await cache.put(secrets, { ...stored, status: "x".repeat(20 * KB) }, stored, controller)).toBeDefined();
});

test("a template that pods share is charged once, and nothing stays charged when they are gone", async () => {
  const { cache, remove } = await smallCache();
  const spec = { text: "x".repeat(100 * KB) };
  const names = Array.from({ length: 20 }, (_, index) => `web-${index}`);
  for (const name of names)
    await cache.put(pods, { metadata: { namespace: "default", name, generateName: "web-" }, spec }, undefined, author);
  expect(Math.floor(cache.memory.objects.bytes / (100 * KB))).toBe(1);
  for (const name of names) await remove(pods, name);
  expect([cache.memory.objects.bytes, cache.memory.objects.largestUsers(1)]).toEqual([0, []]);
});

test("a busy resource loses its older history, and a quiet one keeps its own", async () => {
  const { cache, put } = await smallCache();
  const replayed = (resource, revision) => {
    const changes = [];
    cache.watch(resource, revision, (change) => changes.push(change))();
    return changes.length;
  };
  for (let step = 0; step < 2; step++) await put(secrets, "quiet", 1 * KB);
  for (let step = 0; step < 20; step++) await put(configMaps, "large", 50 * KB);
  expect([replayed(secrets, 1), replayed(configMaps, cache.revision - 1)]).toEqual([2, 1]);
  expect(() => replayed(configMaps, 3)).toThrow("too old resource version");
});

test("a resource keeps its last 4,096 changes at least, and 8,192 at most", async () => {
  const cache = await Cache.open(new LocalStore());
  for (let index = 0; index < 8_193; index++)
    await cache.put(secrets, { metadata: { name: `s${index}` } }, undefined, author);
  expect(cache.listAt(secrets, undefined, 4_097)).toHaveLength(4_096);
  expect(() => cache.listAt(secrets, undefined, 4_096)).toThrow("too old resource version");
});

test("a version that many watchers hold is charged once, and only one that falls behind is given up", async () => {
  const { cache, put } = await smallCache();
  const givenUp = [];
  const backlogs = Array.from({ length: 100 }, (_, index) => {
    const backlog = cache.memory.replaced.openBacklog(() => {
      givenUp.push(index);
      backlog.close();
    });
    cache.watch(secrets, cache.revision, backlog.push);
    return backlog;
  });
  for (let step = 0; step < 20; step++) {
    await put(secrets, "a", 100 * KB);
    expect(cache.memory.objects.bytes + cache.memory.replaced.bytes).toBeLessThan(1_000 * KB);
    for (const backlog of backlogs.slice(1)) backlog.dropOldest(1);
  }
  expect(givenUp).toEqual([0]);
});

test("a list that is being sent is charged only for its own objects, and given up when too many are replaced", async () => {
  const { cache, put } = await smallCache();
  const names = ["a", "b", "c", "d", "e", "f", "g"];
  for (const name of names) await put(secrets, name, 100 * KB);
  let isGivenUp = false;
  cache.holdList(secrets, undefined, cache.revision, () => {
    isGivenUp = true;
  });
  for (let step = 0; step < 20; step++) await put(secrets, "a", 100 * KB);
  expect(isGivenUp).toBe(false);
  for (const name of names) await put(secrets, name, 100 * KB);
  expect(isGivenUp).toBe(true);
});
