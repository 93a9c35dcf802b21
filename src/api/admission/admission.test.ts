import { join } from "node:path";
import { expect, test } from "vitest";
import { pod, startCluster } from "../../../test/support/cluster.ts";
import { scratchFolder } from "../../../test/support/folders.ts";
import { deployments, namespaces, pods, resourceQuotas, services } from "../../model/generated/resources.ts";
import { openDataFolder } from "../../persistence/data-folder.ts";

const inDefault = (object) => ({ ...object, metadata: { ...object.metadata, namespace: "default" } });
const quota = (spec) => ({ apiVersion: "v1", kind: "ResourceQuota", metadata: { name: "q" }, spec });

async function onSqlite() {
  const { store } = await openDataFolder(join(scratchFolder(), "data"));
  return startCluster({ store });
}

test("writes that race, and are committed in groups, never exceed a quota or share an address", async () => {
  const cluster = await onSqlite();
  await cluster.apply(quota({ hard: { services: "7" } }));
  await expect.poll(async () => (await cluster.get(resourceQuotas, "q")).status.used).toEqual({ services: "1" });
  const create = (name, spec) =>
    cluster.client.create(services, inDefault({ metadata: { name }, spec: { ports: [{ port: 80 }], ...spec } }));
  const succeeded = async (attempts) =>
    (await Promise.allSettled(attempts)).filter(({ status }) => status === "fulfilled").length;
  expect(await succeeded(["a", "b", "c"].map((name) => create(name, { clusterIP: "10.96.5.5" })))).toBe(1);
  expect(await succeeded(Array.from({ length: 40 }, (_, index) => create(`s${index}`)))).toBe(5);
});

test("a quota's scope picks its pods, and a failed or dry-run write uses none of it", async () => {
  const cluster = await startCluster();
  await cluster.apply(quota({ hard: { pods: "2" }, scopes: ["Terminating"] }));
  const bounded = (name) => inDefault(pod(name, { activeDeadlineSeconds: 600 }));
  await cluster.apply(pod("unbounded"), bounded("a"));
  await cluster.client.create(pods, bounded("dry"), { dryRun: true });
  await expect(cluster.client.create(pods, bounded("a"))).rejects.toThrow("already exists");
  await cluster.clock.settle();
  await cluster.apply(bounded("b"));
  await expect(cluster.apply(bounded("c"))).rejects.toThrow(
    "exceeded quota: q, requested: pods=1, used: pods=2, limited: pods=2",
  );
});

const reckless = pod("bad", {
  hostNetwork: true,
  securityContext: {
    runAsUser: 0,
    runAsNonRoot: false,
    seccompProfile: { type: "Unconfined" },
    seLinuxOptions: { type: "x", user: "u" },
  },
  volumes: [
    { name: "h", hostPath: { path: "/" } },
    { name: "n", nfs: { server: "a", path: "/" } },
  ],
  containers: [
    {
      name: "a",
      image: "x",
      ports: [{ containerPort: 80 }],
      securityContext: { privileged: true, runAsUser: 0, capabilities: { add: ["NET_ADMIN", "CHOWN"] } },
    },
    { name: "b", image: "x", securityContext: { runAsNonRoot: false } },
  ],
});

// The reference's words.
test.each([
  [
    "baseline",
    [
      'non-default capabilities (container "a" must not include "NET_ADMIN" in securityContext.capabilities.add)',
      "host namespaces (hostNetwork=true)",
      'hostPath volumes (volume "h")',
      'hostPort (container "a" uses hostPort 80)',
      'privileged (container "a" must not set securityContext.privileged=true)',
    ],
  ],
  [
    "restricted",
    [
      'allowPrivilegeEscalation != false (containers "a", "b" must set securityContext.allowPrivilegeEscalation=false)',
      'unrestricted capabilities (containers "a", "b" must set securityContext.capabilities.drop=["ALL"]; container "a" must not include "CHOWN", "NET_ADMIN" in securityContext.capabilities.add)',
      'restricted volume types (volumes "h", "n" use restricted volume types "hostPath", "nfs")',
      'runAsNonRoot != true (pod and container "b" must not set securityContext.runAsNonRoot=false)',
      'runAsUser=0 (pod and container "a" must not set runAsUser=0)',
    ],
  ],
])("Pod Security at %s refuses a pod, and warns of a Deployment", async (level, violations) => {
  const cluster = await startCluster();
  await cluster.patch(namespaces, "default", { metadata: { labels: { "pod-security.kubernetes.io/enforce": level } } });
  await expect(cluster.apply(reckless)).rejects.toThrow(violations.join(", "));
  const warnings = [];
  const spec = {
    selector: { matchLabels: { a: "b" } },
    template: { metadata: { labels: { a: "b" } }, spec: reckless.spec },
  };
  await cluster.client.create(deployments, inDefault({ metadata: { name: "bad" }, spec }), {
    onWarning: (text) => warnings.push(text),
  });
  expect(warnings).toEqual([expect.stringContaining(`would violate PodSecurity "${level}:latest"`)]);
});

test("a misspelt or unreadable simulation setting earns a hint", async () => {
  const cluster = await startCluster();
  const warnings = [];
  const annotations = { "sim.wherry/run-for": "5", "sim.wherry/reddy": "false" };
  await cluster.client.create(pods, inDefault(pod("p", {}, { annotations })), {
    onWarning: (text) => warnings.push(text),
  });
  expect(warnings).toEqual([
    expect.stringMatching(/^hint: sim.wherry\/reddy is ignored/),
    expect.stringMatching(/^hint: sim.wherry\/run-for .* a duration/),
  ]);
});
