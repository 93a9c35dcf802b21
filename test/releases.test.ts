// Choosing a release, keeping it in a store, and upgrading it.
import { expect, test } from "vitest";
import { createCluster } from "../src/library/index.ts";
import {
  clusterRoles,
  daemonSets,
  deployments,
  endpointSlices,
  nodes,
  pods,
  statefulSets,
} from "../src/model/generated/resources.ts";
import { releaseRecord, releaseRecords } from "../src/model/release/record.ts";
import { minors, parseKubeVersion, Release } from "../src/model/release/release.ts";
import { LocalStore } from "../src/store/local-store.ts";
import { pod, startCluster, workload } from "./support/cluster.ts";
import { scratchFolder } from "./support/folders.ts";
import { migrated } from "./support/migration.ts";
import { wherry } from "./support/processes.ts";

const startAs = (minor, options = {}) => startCluster({ releaseChoice: { minor }, ...options });

async function copyOf(cluster, change = (objects) => objects) {
  const { objects, revision } = await cluster.store.snapshot();
  const store = new LocalStore();
  await store.load({ objects: change(new Map(objects)), revision });
  return { store, seed: revision };
}

test.for(minors)("1.%i has a kind for each resource and subresource that its own server lists", async (minor) => {
  const { api, release } = await startAs(minor, { addons: false });
  const served = api.registry.all().map(({ resource, subresources }) => [resource, Object.keys(subresources).sort()]);
  const listed = release.resources.map((resource) => [resource, release.subresourcesOf(resource)]);
  expect(new Map(served)).toEqual(new Map(listed));
});

test.for([
  ["1.35", 35],
  ["v1.32.9", 32],
  [" 1.37.x ", 37],
  ["v1.33.5-eks-113cf36", 33],
])("%j names a release", ([text, minor]) => expect(parseKubeVersion(text)).toBe(minor));

test.for(["1.31", "1.99", "2.34", "34", "1.3", "latest", ""])("%j is refused with the range", (text) => {
  expect(() => parseKubeVersion(text)).toThrow(`Wherry has Kubernetes 1.32 to 1.${minors.at(-1)}`);
});

test.for([
  [{ minor: 32, featureGates: new Map([["EnvFiles", false]]) }, 'Kubernetes 1.32 has no feature gate "EnvFiles"'],
  [{ minor: 36, featureGates: new Map([["ImageVolume", false]]) }, "ImageVolume is locked to true in Kubernetes 1.36"],
  [{ featureGates: new Map([["CBORServingAndStorage", true]]) }, "CBORServingAndStorage=true is not supported"],
  [{ minor: 33, runtimeConfig: new Map([["resource.k8s.io/v1", true]]) }, 'Kubernetes 1.33 has no API "resource'],
  [{ runtimeConfig: new Map([["api/beta", true]]) }, "Wherry has no alpha or beta APIs"],
])("a choice that cannot be honoured is refused: %#", ([choice, message]) => {
  expect(() => new Release(choice)).toThrow(message);
});

test("clusters of different releases share a process, and even the objects that they are given", async () => {
  const given = pod("a", { hostnameOverride: "web", dnsConfig: { nameservers: ["010.0.0.1"] } });
  const choices = [
    { kubeVersion: "1.34" },
    { kubeVersion: "1.34", featureGates: { HostnameOverride: true } },
    { kubeVersion: "1.35" },
    { kubeVersion: "1.36" },
  ];
  const outcomes = [];
  for (const cluster of await Promise.all(choices.map((choice) => createCluster(choice)))) {
    const created = await cluster.create(given).catch((error) => error);
    outcomes.push(created.code ?? created.spec.hostnameOverride);
    await cluster.stop();
  }
  expect(outcomes).toEqual([undefined, "web", "web", 422]);
});

test("an upgrade gives objects the new form, and restarts no pod", async () => {
  const old = await startAs(32);
  const strategy = { updateStrategy: { rollingUpdate: {} } };
  await old.apply(
    workload("Deployment", "web"),
    workload("DaemonSet", "agent"),
    workload("StatefulSet", "db", strategy),
  );
  expect((await old.get(daemonSets, "agent")).spec.template.metadata.creationTimestamp).toBe(null);
  const uidsIn = async (cluster) => (await cluster.list(pods)).map(({ metadata }) => metadata.uid);

  const upgraded = await startAs(37, await copyOf(old));
  await upgraded.advance("10m");
  expect(await uidsIn(upgraded)).toEqual(await uidsIn(old));
  expect((await upgraded.get(daemonSets, "agent")).spec.template.metadata).toEqual({ labels: { app: "agent" } });
  const { metadata, spec } = await upgraded.get(statefulSets, "db");
  expect([metadata.generation, spec.updateStrategy.rollingUpdate]).toEqual([1, { partition: 0, maxUnavailable: 1 }]);
  expect((await upgraded.get(deployments, "web")).status.terminatingReplicas).toBe(0);
  const { nodeInfo, declaredFeatures } = (await upgraded.get(nodes, "node-0")).status;
  expect(nodeInfo.kubeletVersion).toMatch(/^v1\.37\./);
  expect(declaredFeatures).toContain("InPlacePodVerticalScalingInitContainers");
  expect(JSON.stringify((await upgraded.get(clusterRoles, "view")).rules)).toContain("resourceclaims");

  const again = await copyOf(upgraded);
  expect((await startAs(undefined, again)).release.minor).toBe(37);
  await expect(startAs(36, await copyOf(upgraded))).rejects.toThrow("is Kubernetes 1.37, and cannot go back to 1.36");
});

test("an upgrade that was cut short is finished by the next start", async () => {
  const old = await startAs(33);
  await old.apply(workload("Deployment", "web"));
  const cutShort = await copyOf(old, (objects) => objects.set(releaseRecords.id, [releaseRecord(35, true)]));
  const resumed = await startAs(undefined, cutShort);
  expect((await resumed.get(deployments, "web")).spec.template.metadata).toEqual({ labels: { app: "web" } });
});

test("a store from a newer Wherry is refused", async () => {
  const newer = await copyOf(await startAs(37), (objects) => objects.set(releaseRecords.id, [releaseRecord(99)]));
  await expect(startAs(undefined, newer)).rejects.toThrow("1.99, which needs a newer Wherry");
});

test("a field outlives its gate in the objects that have it", async () => {
  const gated = await startCluster({ releaseChoice: { featureGates: new Map([["HostnameOverride", true]]) } });
  await gated.apply(workload("Deployment", "web", { podSpec: { hostnameOverride: "web" } }));
  const plain = await startCluster(await copyOf(gated));
  const scaled = await plain.patch(deployments, "web", { spec: { replicas: 2 } });
  expect(scaled.spec.template.spec.hostnameOverride).toBe("web");
});

test("controllers run beside an API that is switched off", async () => {
  const cluster = await startCluster({ releaseChoice: { runtimeConfig: new Map([["discovery.k8s.io/v1", false]]) } });
  const spec = { selector: { app: "web" }, ports: [{ port: 80 }] };
  await cluster.apply(workload("Deployment", "web"), {
    apiVersion: "v1",
    kind: "Service",
    metadata: { name: "web" },
    spec,
  });
  await cluster.advance("1m");
  expect((await cluster.get(deployments, "web")).status.readyReplicas).toBe(1);
  await expect(cluster.list(endpointSlices)).rejects.toThrow("could not find the requested resource");
});

test("a container's own restart policy and rules decide whether it runs again", async () => {
  const cluster = await startAs(35);
  const rules = [{ action: "Restart", exitCodes: { operator: "In", values: [42] } }];
  const exiting = (code) => {
    const containers = [{ name: "main", image: "app:1", restartPolicy: "Never", restartPolicyRules: rules }];
    return pod(`exits-${code}`, { containers }, { annotations: { "sim.wherry/exit-code": `${code}` } });
  };
  await cluster.apply(exiting(1), exiting(42));
  await cluster.advance("15s");
  const outcomes = (await cluster.list(pods)).map(({ status }) => [
    status.phase,
    status.containerStatuses[0].restartCount,
  ]);
  expect(outcomes).toEqual([
    ["Failed", 0],
    ["Running", 2],
  ]);
});

test("a data folder keeps its release, and one without a record is 1.34", async () => {
  const folder = scratchFolder();
  const run = (...flags) => wherry(["run", "--data-dir", folder, ...flags, "--", process.execPath, "-e", ""]).ended;
  expect((await run()).code).toBe(0);
  expect((await run("--kube-version", "1.33")).stderr).toContain("is Kubernetes 1.34, and cannot go back to 1.33");
  expect((await run("--kube-version", "1.36")).code).toBe(0);
  expect((await run()).code).toBe(0);
  expect((await run("--kube-version", "1.34")).stderr).toContain("is Kubernetes 1.36, and cannot go back to 1.34");
});

test.for([
  ["batch/v1beta1", "CronJob", 20, "current", "batch/v1beta1"],
  ["batch/v1beta1", "CronJob", 25, "migrated", "batch/v1"],
  ["extensions/v1beta1", "PodSecurityPolicy", 20, "migrated", "policy/v1beta1"],
  ["batch/v2alpha1", "CronJob", 20, "migrated", "batch/v1beta1"],
  ["batch/v1", "CronJob", 20, "reported", "is not served before 1.21: rewrite it for batch/v1beta1"],
  ["flowcontrol.apiserver.k8s.io/v1beta1", "FlowSchema", 27, "migrated", "flowcontrol.apiserver.k8s.io/v1beta3"],
  ["storage.k8s.io/v1beta1", "VolumeAttributesClass", 34, "migrated", "storage.k8s.io/v1"],
  ["storage.k8s.io/v1beta1", "VolumeAttributesClass", 33, "reported", "is switched off in 1.33"],
  ["storage.k8s.io/v1beta1", "VolumeAttributesClass", 25, "reported", "is not served by default in 1.25"],
  ["admissionregistration.k8s.io/v1", "MutatingAdmissionPolicy", 35, "reported", "is not served before 1.36"],
])("migrate takes %s %s for 1.%i as %s", async ([apiVersion, kind, target, outcome, expected]) => {
  const result = await migrated(`apiVersion: ${apiVersion}\nkind: ${kind}\nmetadata: {name: a}\n`, {
    target,
    isPatch: true,
  });
  expect(result.objects[0].outcome).toBe(outcome);
  expect(outcome === "reported" ? result.findings[0].message : result.text).toContain(
    outcome === "reported" ? expected : `${expected}\n`,
  );
});

test("a start that is refused for its Service range upgrades nothing", async () => {
  const folder = scratchFolder();
  const run = (...flags) => wherry(["run", "--data-dir", folder, ...flags, "--", process.execPath, "-e", ""]).ended;
  const range = ["--service-cidr", "172.29.0.0/24"];
  expect(await run(...range)).toMatchObject({ code: 0 });
  expect((await run("--kube-version", "1.36")).stderr).toContain("pass --service-cidr 172.29.0.0/24");
  expect(await run("--kube-version", "1.34", ...range)).toMatchObject({ code: 0 });
});
