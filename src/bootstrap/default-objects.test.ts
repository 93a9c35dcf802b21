import { expect, test } from "vitest";
import { startCluster } from "../../test/support/cluster.ts";
import { clusterRoleBindings, clusterRoles } from "../model/generated/resources.ts";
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

test("a restart gives default roles and bindings what they have lost, unless they opt out", async () => {
  const first = await startCluster();
  const { rules } = await first.get(clusterRoles, "system:discovery");
  const added = { verbs: ["get"], nonResourceURLs: ["/added"] };
  const annotations = { "rbac.authorization.kubernetes.io/autoupdate": "false" };
  await first.patch(clusterRoles, "system:discovery", { rules: [added] });
  await first.patch(clusterRoles, "system:basic-user", { metadata: { annotations }, rules: [added] });
  await first.patch(clusterRoleBindings, "system:discovery", { subjects: [{ kind: "User", name: "ann" }] });
  const store = new LocalStore();
  await store.load(await first.store.snapshot());
  const second = await startCluster({ store, seed: 2 });
  expect((await second.get(clusterRoles, "system:discovery")).rules).toEqual([added, ...rules]);
  expect((await second.get(clusterRoles, "system:basic-user")).rules).toEqual([added]);
  const { subjects } = await second.get(clusterRoleBindings, "system:discovery");
  expect(subjects.map(({ name }) => name)).toEqual(["ann", "system:authenticated"]);
});
