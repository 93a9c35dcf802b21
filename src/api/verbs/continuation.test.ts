import { expect, test } from "vitest";
import { startCluster } from "../../../test/support/cluster.ts";
import { configMaps } from "../../model/generated/resources.ts";

test("a paged list expires five minutes after its first page, and offers to go on from the present", async () => {
  const { client, advance } = await startCluster({ nodes: 0, controllers: ["none"] });
  const create = (name) => client.create(configMaps, { metadata: { namespace: "default", name } });
  const page = (token) => client.list(configMaps, { namespace: "default", limit: 1, continue: token });
  for (const name of ["a", "b", "d", "e"]) await create(name);
  const first = await page(undefined);
  await create("c");
  await advance("4m");
  const second = await page(first.metadata.continue);
  await advance("2m");
  const { status } = await page(second.metadata.continue).catch((error) => error);
  expect(status).toMatchObject({ code: 410, reason: "Expired" });
  const third = await page(status.metadata.continue);
  const fourth = await page(third.metadata.continue);
  expect([first, second, third, fourth].map(({ items }) => items[0].metadata.name)).toEqual(["a", "b", "c", "d"]);
  expect(fourth.metadata.resourceVersion).toBe(third.metadata.resourceVersion);
});
