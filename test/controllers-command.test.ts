// `wherry controllers`, beside other controllers and beside real nodes.
import { expect, test } from "vitest";
import { workload } from "./support/cluster.ts";
import { up, wherry } from "./support/processes.ts";

const leases = "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases";
const eventually = (read) => expect.poll(read, { timeout: 30_000 });

async function apiServer() {
  const { call, path } = await up(["--memory", "--controllers", "none", "--nodes", "0"]);
  const list = async (url) => (await call("GET", url)).body.items;
  return {
    call,
    nodeNames: async () => (await list("/api/v1/nodes")).map(({ metadata }) => metadata.name),
    podNodes: async () => (await list("/api/v1/pods")).map(({ spec }) => spec.nodeName),
    holders: async () =>
      Object.fromEntries((await list(leases)).map(({ metadata, spec }) => [metadata.name, spec.holderIdentity])),
    holdLease: (name) =>
      call("POST", leases, {
        body: { metadata: { name }, spec: { holderIdentity: "other", leaseDurationSeconds: 3600 } },
      }),
    deploy: () =>
      call("POST", "/apis/apps/v1/namespaces/default/deployments", {
        body: workload("Deployment", "web", { replicas: 1 }),
      }),
    async startControllers(...flags) {
      const running = wherry(["controllers", "--kubeconfig", path, ...flags]);
      await running.printed(/Ctrl-C/);
      return running;
    },
  };
}

test("the controllers and the scheduler each wait for upstream's Lease, and release it on Ctrl-C", async () => {
  const server = await apiServer();
  await server.holdLease("kube-controller-manager");
  await server.holdLease("kube-scheduler");
  await server.deploy();
  const controllers = await server.startControllers();
  expect(controllers.output.stdout.match(/waiting for the Lease/g)).toHaveLength(2);
  expect([await server.nodeNames(), await server.podNodes()]).toEqual([[], []]);

  await server.call("DELETE", `${leases}/kube-controller-manager`);
  await eventually(server.podNodes).toEqual([undefined]);
  expect(await server.nodeNames()).toHaveLength(3);
  await server.call("DELETE", `${leases}/kube-scheduler`);
  await eventually(server.podNodes).toEqual([expect.stringMatching(/^node-/)]);

  controllers.child.kill("SIGINT");
  expect(await controllers.ended).toMatchObject({ code: 0, stderr: "" });
  expect(await server.holders()).toEqual({ "kube-controller-manager": "", "kube-scheduler": "" });
});

test("a Lease is left alone if none of its controllers is selected", async () => {
  const server = await apiServer();
  await server.startControllers("--controllers", "scheduler");
  expect(Object.keys(await server.holders())).toEqual(["kube-scheduler"]);
});

test.for([
  { flags: [], names: ["real"] },
  { flags: ["--nodes", "1"], names: ["node-0", "real"] },
])("beside a real node, $flags gives the nodes $names", async ({ flags, names }) => {
  const server = await apiServer();
  await server.call("POST", "/api/v1/nodes", { body: { metadata: { name: "real" } } });
  await server.startControllers(...flags);
  expect(await server.nodeNames()).toEqual(names);
});
