import { expect, onTestFinished, test } from "vitest";
import { identity, startCluster } from "../../../test/support/cluster.ts";
import { createCluster } from "../../cluster/cluster.ts";
import { resourceQuotas, secrets } from "../../model/generated/resources.ts";
import { seededRandom } from "../../model/interfaces/random.ts";
import { settingsOf } from "../../model/settings/settings.ts";
import { QuotaReservations } from "./quota-reservations.ts";

const named = (name) => ({ metadata: { namespace: "default", name } });

/** A leader, and two servers on its store. The first one's writes of Secrets wait until they are let through. */
async function threeServers() {
  const leader = await startCluster({ nodes: 0 });
  const { clock, store } = leader;
  const held = [];
  const follow = async (seed, write) => {
    const random = seededRandom(seed);
    const shared = { write, close() {} };
    for (const name of ["barrier", "follow", "snapshot"]) shared[name] = store[name].bind(store);
    const sharing = { quotaReservations: new QuotaReservations(clock, random), becomeMember: async () => undefined };
    const server = await createCluster({
      settings: settingsOf(),
      store: shared,
      clock,
      random,
      identity,
      sharing,
      reportError() {},
    });
    onTestFinished(server.stop);
    return server.client;
  };
  const slow = await follow(2, async (entry, ...rest) => {
    if (entry.resource === secrets.id) await new Promise((resolve, reject) => held.push({ resolve, reject }));
    return store.write(entry, ...rest);
  });
  const quick = await follow(3, store.write.bind(store));
  await leader.apply({ apiVersion: "v1", kind: "ResourceQuota", ...named("one"), spec: { hard: { secrets: "1" } } });

  const pending = slow.create(secrets, named("slow")).catch((error) => error);
  await expect.poll(() => held.length).toBe(1);
  await clock.settle();
  // The controller has recounted, and taken back the charge for a write that it cannot see.
  expect((await leader.get(resourceQuotas, "one")).status.used).toEqual({ secrets: "0" });
  await expect(quick.create(secrets, named("quick"))).rejects.toThrow("exceeded quota");
  return { leader, quick, pending, write: held[0] };
}

test.for([
  ["fails", ({ write }) => write.reject(new Error("lost")), "0s"],
  ["never ends, as on a server that has crashed", () => {}, "62s"],
])("quota that another server has charged is held until its write %s", async ([_name, end, wait]) => {
  const servers = await threeServers();
  end(servers);
  await servers.leader.advance(wait);
  await servers.quick.create(secrets, named("quick"));
  await servers.leader.clock.settle();
  expect((await servers.leader.store.snapshot()).objects.get("quotareservations.internal.wherry") ?? []).toEqual([]);
});

test("quota that another server has charged passes to its object", async () => {
  const { leader, quick, pending, write } = await threeServers();
  write.resolve();
  expect(await pending).toMatchObject(named("slow"));
  await expect(quick.create(secrets, named("quick"))).rejects.toThrow("used: secrets=1, limited: secrets=1");
  await leader.delete(secrets, "slow");
  expect(await quick.create(secrets, named("quick"))).toMatchObject(named("quick"));
});

test("a write that wakes after its reservation has expired does not pass the quota", async () => {
  const { leader, quick, pending, write } = await threeServers();
  await leader.advance("62s");
  await quick.create(secrets, named("quick"));
  write.resolve();
  expect(await pending).toMatchObject({ code: 409, message: expect.stringContaining("has expired") });
  expect(await leader.list(secrets)).toMatchObject([named("quick")]);
});
