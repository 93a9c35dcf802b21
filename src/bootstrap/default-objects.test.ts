import { expect, test } from "vitest";
import { startCluster } from "../../test/support/cluster.ts";
import { clusterRoles } from "../model/generated/resources.ts";
import { minors } from "../model/release/release.ts";
import { stringifyJson } from "../model/values/json.ts";
import { LocalStore } from "../store/local-store.ts";
import { defaultObjectsOf } from "./default-objects.ts";

test.for(minors)(
  "the default objects of 1.%i, which are loaded past the pipeline, are what it and the controllers would leave",
  async (minor) => {
    const cluster = await startCluster({ releaseChoice: { minor } });
    const defaultObjects = defaultObjectsOf(cluster.release);
    for (const [resource, { length }] of defaultObjects) {
      const { items } = await cluster.client.list(resource);
      expect(items).toHaveLength(length);
      for (const item of items) {
        expect(stringifyJson(item)).not.toMatch(/(ime|stamp|uid|Version)":"-"/);
        expect(Number(item.metadata.resourceVersion)).toBeLessThanOrEqual(
          defaultObjects.flatMap(([, all]) => all).length + 1,
        );
        expect(await cluster.client.update(resource, JSON.parse(stringifyJson(item)))).toBe(item);
      }
    }
  },
);

test("a default role that was deleted is back after a restart", async () => {
  const first = await startCluster();
  const { rules } = await first.get(clusterRoles, "view");
  await first.delete(clusterRoles, "view");
  const store = new LocalStore();
  await store.load(await first.store.snapshot());
  expect((await (await startCluster({ store, seed: 2 })).get(clusterRoles, "view")).rules).toEqual(rules);
});
