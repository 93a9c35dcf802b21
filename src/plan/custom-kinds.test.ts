// A CRD may use the kind and the plural of a built-in resource. A plan must not take one for the other.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { pod, startCluster, workload } from "../../test/support/cluster.ts";
import { scratchFolder } from "../../test/support/folders.ts";
import {
  autoscaler,
  configMap,
  customObject,
  customResourceDefinition,
  manifestsOf,
  planOf,
  running,
  service,
  yamlOf,
} from "../../test/support/plan.ts";
import { copyLiveCluster } from "./live/copy.ts";
import { releaseOf } from "./live/helm-releases.ts";
import { plan } from "./plan.ts";
import { withOrigin } from "./render/origins.ts";
import { parseAssumed } from "./start/stand-ins.ts";

const web = (spec = {}) => workload("Deployment", "web", { replicas: 2, ...spec });
const readsSettings = running("app:1", { envFrom: [{ configMapRef: { name: "settings" } }] });

test("a custom Deployment in the change does not hide the harm to the built-in one", async () => {
  const settings = (a) => configMap("settings", { data: { a } });
  const { codes } = await planOf(
    [web(readsSettings), settings("1")],
    [settings("2"), customObject("Deployment", "web")],
  );
  expect(codes).toEqual(["not-simulated", "stale-config"]);
});

test("a custom Service in the change does not hide that the built-in one loses its endpoints", async () => {
  const to = [web({ replicas: 0 }), customObject("Service", "front")];
  expect((await planOf([web(), service("front", { app: "web" })], to)).codes).toContain("service-unreachable");
});

test("the pods of a custom Deployment are not counted in the built-in one's rollout", async () => {
  const owner = { apiVersion: "example.com/v1", kind: "Deployment", name: "web", uid: "1", controller: true };
  const { of } = await planOf([web()], [web(), pod("other", {}, { ownerReferences: [owner] })]);
  expect(of("web").rollout).toMatchObject({ outcome: "none", podsCreated: 0 });
});

test("an autoscaler of a custom Deployment does not conflict with the built-in one's replicas", async () => {
  const scaler = autoscaler("web", 4);
  scaler.spec.scaleTargetRef.apiVersion = "example.com/v1";
  expect((await planOf([], [web(), scaler])).codes).toEqual([]);
});

test("a custom ConfigMap does not replace one that is assumed to exist", async () => {
  const to = [web(readsSettings), customObject("ConfigMap", "settings")];
  const { of } = await planOf([], to, { assumed: [parseAssumed("cm/settings")] });
  expect(of("web").rollout.outcome).toBe("complete");
});

test("a custom Namespace is applied after its definition, and creates no namespace", async () => {
  const to = [customObject("Namespace", "shop"), customResourceDefinition("Namespace", "namespaces"), web()];
  const { objects, codes } = await planOf([], to, { namespace: "shop" });
  expect([objects.map(({ action }) => action), codes]).toEqual([["create", "create", "create"], []]);
});

test("a custom Secret's fields are shown", async () => {
  const [from, to] = ["first-value", "second-value"].map((a) => [customObject("Secret", "key", { data: { a } })]);
  expect((await planOf(from, to)).of("key").changes).toMatchObject([{ after: '"second-value"' }]);
});

test("an immutable field of a custom Job is not explained as a built-in Job's", async () => {
  const size = { type: "integer", "x-kubernetes-validations": [{ rule: "self == oldSelf", message: "is immutable" }] };
  const definition = customResourceDefinition("Job", "jobs", { properties: { size } });
  const [from, to] = [1, 2].map((size) => [definition, customObject("Job", "task", { size })]);
  expect((await planOf(from, to)).of("task").findings).toMatchObject([
    { code: "immutable-field", remedy: expect.not.stringContaining("pods") },
  ]);
});

test("for a custom Lease, a live copy reads the custom leases and not the built-in ones", async () => {
  const cluster = await startCluster();
  const lease = customObject("Lease", "lock");
  await cluster.apply(customResourceDefinition("Lease", "leases"), lease);
  const manifests = manifestsOf([lease]);
  const live = { client: cluster.client, contextName: "test", minorVersion: 34 };
  const copy = await copyLiveCluster(live, manifests, "default");
  const copied = [...copy.snapshot.objects.keys()].map(String);
  expect(copied.filter((id) => id.startsWith("leases"))).toEqual(["leases.example.com"]);
  const { objects } = await plan({ manifests, copy: { ...copy, nowMs: cluster.clock.now() } });
  expect(objects).toMatchObject([{ action: "unchanged" }]);
});

test("a Helm release is not chosen for a custom object with the kind and name of one of its own", () => {
  const release = { name: "site", manifests: () => manifestsOf([web()]) };
  expect(releaseOf([release], manifestsOf([web()]))).toBe(release);
  expect(releaseOf([release], manifestsOf([customObject("Deployment", "web")]))).toBeUndefined();
});

test("a rendered object points at the source document of its own group", () => {
  const objects = [customObject("Deployment", "web"), web()];
  const file = join(scratchFolder(), "web.yaml");
  writeFileSync(file, yamlOf(objects));
  const manifests = manifestsOf(objects);
  expect(manifests.map((manifest) => withOrigin(manifest, file, file).lineOf([]))).toEqual([1, 6]);
});
