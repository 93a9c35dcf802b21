import { expect, test } from "vitest";
import { startCluster } from "../../../../../test/support/cluster.ts";
import { ipAddresses, services } from "../../../../model/generated/resources.ts";

async function start() {
  const cluster = await startCluster({ nodes: 0, controllers: ["none"] });
  const create = (name, spec = {}, options = {}) =>
    cluster.client.create(
      services,
      { metadata: { name, namespace: "default" }, spec: { ports: [{ port: 80 }], ...spec } },
      options,
    );
  const claimed = async () => (await cluster.list(ipAddresses)).map(({ metadata }) => metadata.name);
  return { ...cluster, create, claimed };
}

const pinned = { type: "NodePort", clusterIP: "10.96.0.50", ports: [{ port: 80, nodePort: 30080 }] };

test("Services made at once get different addresses and ports, above the band left for chosen ones", async () => {
  const { create, claimed } = await start();
  const made = await Promise.all(Array.from({ length: 300 }, (_, index) => create(`s${index}`, { type: "NodePort" })));
  const addresses = made.map(({ spec }) => spec.clusterIP);
  const ports = made.map(({ spec }) => spec.ports[0].nodePort);
  expect([new Set(addresses).size, new Set(ports).size]).toEqual([300, 300]);
  expect(addresses.filter((address) => address.startsWith("10.96.0."))).toEqual([]);
  expect(ports.filter((port) => port < 30086 || port > 32767)).toEqual([]);
  expect((await claimed()).sort()).toEqual(["10.96.0.1", ...addresses].sort());
});

test("of two Services that ask for one address at once, one gets it", async () => {
  const { create } = await start();
  const results = await Promise.allSettled([create("a", pinned), create("b", pinned)]);
  expect(results.map(({ status }) => status).sort()).toEqual(["fulfilled", "rejected"]);
});

test.for([
  ["the API server's address", { clusterIP: "10.96.0.1" }, "spec.clusterIPs"],
  ["an address outside the range", { clusterIP: "10.97.0.1" }, "spec.clusterIPs"],
  ["a port that is taken", { ...pinned, clusterIP: undefined }, "spec.ports[0].nodePort"],
  ["a port outside the range", { type: "NodePort", ports: [{ port: 80, nodePort: 80 }] }, "spec.ports[0].nodePort"],
  ["a fault found after allocation", { sessionAffinity: "Sticky" }, "spec.sessionAffinity"],
])("%s is refused, and nothing stays claimed", async ([, spec, field]) => {
  const { create, claimed } = await start();
  await create("first", pinned);
  await expect(create("second", spec)).rejects.toMatchObject({ code: 422, details: { causes: [{ field }] } });
  expect(await claimed()).toEqual(["10.96.0.1", "10.96.0.50"]);
});

test("a dry run claims nothing", async () => {
  const { create, claimed } = await start();
  await create("a", pinned, { dryRun: true });
  expect(await claimed()).toEqual(["10.96.0.1"]);
  await expect(create("b", pinned)).resolves.toMatchObject({ spec: pinned });
});

test.for([
  ["deleted", (cluster) => cluster.delete(services, "a")],
  [
    "made an alias",
    (cluster) => cluster.patch(services, "a", { spec: { type: "ExternalName", externalName: "a.example" } }),
  ],
])("a Service that is %s gives back its address and port", async ([, change]) => {
  const cluster = await start();
  await cluster.create("a", pinned);
  await change(cluster);
  expect(await cluster.claimed()).toEqual(["10.96.0.1"]);
  await expect(cluster.create("b", pinned)).resolves.toMatchObject({ spec: pinned });
});

test("a claim without its Service can be taken by that Service at once, and by another after a minute", async () => {
  const { client, create, advance } = await start();
  for (const name of ["10.96.0.50", "10.96.0.51"]) {
    const parentRef = { resource: "services", namespace: "default", name: "crashed" };
    await client.create(ipAddresses, { metadata: { name }, spec: { parentRef } });
  }
  await create("crashed", { clusterIP: "10.96.0.51" });
  await expect(create("other", pinned)).rejects.toThrow("already allocated");
  await advance("61s");
  await expect(create("other", pinned)).resolves.toMatchObject({ spec: pinned });
  await expect(create("third", { clusterIP: "10.96.0.51" })).rejects.toThrow("already allocated");
});
