import { expect, test } from "vitest";
import { pod, startCluster, workload } from "../../../test/support/cluster.ts";
import { deployments, endpointSlices, endpoints, services } from "../../model/generated/resources.ts";

const service = (name, spec) => ({
  apiVersion: "v1",
  kind: "Service",
  metadata: { name },
  spec: { ports: [{ port: 80 }], ...spec },
});
const sizesOf = async (cluster) =>
  (await cluster.list(endpointSlices)).map((slice) => slice.endpoints?.length ?? 0).sort((a, b) => a - b);
const selector = { app: "web" };

test("slices hold up to 100 endpoints, and an empty one stays when the pods have gone", async () => {
  const cluster = await startCluster();
  await cluster.apply(service("web", { selector }), workload("Deployment", "web", { replicas: 230 }));
  expect(await sizesOf(cluster)).toEqual([30, 100, 100]);
  await cluster.patch(deployments, "web", { spec: { replicas: 0 } });
  expect(await sizesOf(cluster)).toEqual([0]);
  await cluster.delete(services, "web");
  expect([await sizesOf(cluster), await cluster.list(endpoints)]).toEqual([[], []]);
});

test("a named port is resolved in each pod, and readiness divides the addresses", async () => {
  const cluster = await startCluster();
  const serving = (name, containerPort, ready) =>
    pod(
      name,
      { containers: [{ name: "main", image: "app:1", ports: [{ name: "http", containerPort }] }] },
      { labels: selector, annotations: { "sim.wherry/ready": ready } },
    );
  await cluster.apply(
    service("web", { selector, ports: [{ port: 80, targetPort: "http" }] }),
    serving("a", 8080, "true"),
    serving("b", 9090, "false"),
  );
  const { subsets } = await cluster.get(endpoints, "web");
  const namesOf = (addresses) => addresses?.map(({ targetRef }) => targetRef.name);
  expect(subsets.map((each) => [each.ports[0].port, namesOf(each.addresses), namesOf(each.notReadyAddresses)])).toEqual(
    [
      [8080, ["a"], undefined],
      [9090, undefined, ["b"]],
    ],
  );
  expect(await sizesOf(cluster)).toEqual([1, 1]);
});

test("hand-written Endpoints are mirrored once their Service exists", async () => {
  const cluster = await startCluster();
  await cluster.apply({
    apiVersion: "v1",
    kind: "Endpoints",
    metadata: { name: "db" },
    subsets: [{ addresses: [{ ip: "192.0.2.9" }], ports: [{ port: 5432 }] }],
  });
  expect(await sizesOf(cluster)).toEqual([]);
  await cluster.apply(service("db"));
  expect(await cluster.list(endpointSlices)).toMatchObject([
    { endpoints: [{ addresses: ["192.0.2.9"], conditions: { ready: true } }], ports: [{ port: 5432 }] },
  ]);
});

test("each LoadBalancer gets an address of its own from a documentation range", async () => {
  const cluster = await startCluster();
  await cluster.apply(service("a", { type: "LoadBalancer" }), service("b", { type: "LoadBalancer" }));
  const addressOf = async (name) => (await cluster.get(services, name)).status.loadBalancer.ingress[0].ip;
  expect([await addressOf("a"), await addressOf("b")]).toEqual(["192.0.2.1", "192.0.2.2"]);
});
