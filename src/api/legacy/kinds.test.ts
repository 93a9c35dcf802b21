import { expect, test } from "vitest";
import { startCluster, workload } from "../../../test/support/cluster.ts";
import { daemonSets, deployments, pods } from "../../model/generated/resources.ts";
import { Release } from "../../model/release/release.ts";
import { allLegacyVersions } from "../../model/release/runtime-config.ts";
import { registeredGroups, servedGroups } from "../discovery.ts";
import { builtInKindsOf } from "../kinds/index.ts";
import { legacyKindsOf } from "./kinds.ts";

const legacyKinds = legacyKindsOf(builtInKindsOf(new Release({ runtimeConfig: allLegacyVersions })));

const resourceOf = (apiVersion, kind) =>
  legacyKinds.find(({ resource }) => resource.apiVersion === apiVersion && resource.kind === kind).resource;

function old(apiVersion, kind, options = {}) {
  const { spec, ...object } = workload(kind, "web", options);
  return { ...object, apiVersion, spec: apiVersion === "apps/v1beta2" ? spec : { ...spec, selector: undefined } };
}

const rolling = (each) => ({ type: "RollingUpdate", rollingUpdate: { maxSurge: each, maxUnavailable: each } });
const UNLIMITED = 2147483647;

// What a 1.15 server answers.
test.each([
  [
    "extensions/v1beta1",
    "Deployment",
    { strategy: rolling(1), revisionHistoryLimit: UNLIMITED, progressDeadlineSeconds: UNLIMITED },
    true,
  ],
  ["extensions/v1beta1", "DaemonSet", { updateStrategy: { type: "OnDelete" }, templateGeneration: 1 }, true],
  ["extensions/v1beta1", "ReplicaSet", { replicas: 1 }, true],
  ["apps/v1beta1", "Deployment", { strategy: rolling("25%"), revisionHistoryLimit: 2 }, true],
  ["apps/v1beta1", "StatefulSet", { updateStrategy: { type: "OnDelete" } }, false],
  ["apps/v1beta2", "Deployment", { strategy: rolling("25%"), revisionHistoryLimit: 10 }, false],
  ["apps/v1beta2", "DaemonSet", { updateStrategy: { type: "RollingUpdate" } }, false],
  ["apps/v1beta2", "ReplicaSet", { replicas: 1 }, false],
  ["apps/v1beta2", "StatefulSet", { updateStrategy: { type: "RollingUpdate" } }, false],
])("%s %s has its own defaults and its own rule for the selector", async (apiVersion, kind, spec, isMutable) => {
  const cluster = await startCluster({ legacyApis: true });
  const resource = resourceOf(apiVersion, kind);
  await cluster.apply(old(apiVersion, kind));
  const created = await cluster.get(resource, "web");
  expect(created).toMatchObject({ apiVersion, spec: { ...spec, selector: { matchLabels: { app: "web" } } } });
  expect(created.metadata.labels).toEqual(apiVersion === "apps/v1beta2" ? undefined : { app: "web" });
  expect(await cluster.list(pods)).toHaveLength(kind === "DaemonSet" ? 3 : 1);
  expect((await cluster.client.update(resource, created)).metadata).toEqual(created.metadata);

  const labels = { app: "other" };
  const change = { spec: { selector: { matchLabels: labels }, template: { metadata: { labels } } } };
  const outcome = await cluster.patch(resource, "web", change).catch((error) => error);
  expect(outcome.reason).toBe(isMutable ? undefined : "Invalid");
});

test("the old versions are served only on request, and then with a warning", async () => {
  const object = old("apps/v1beta1", "Deployment");
  await expect((await startCluster()).apply(object)).rejects.toThrow(/apps\/v1beta1/);
  const { client } = await startCluster({ legacyApis: true });
  const warnings = [];
  const draft = { ...object, metadata: { name: "web", namespace: "default" } };
  await client.create(resourceOf("apps/v1beta1", "Deployment"), draft, { onWarning: (text) => warnings.push(text) });
  expect(warnings).toEqual([
    "apps/v1beta1 Deployment is deprecated in v1.9+, unavailable in v1.16+; use apps/v1 Deployment",
  ]);
});

test.each(["field", "subresource"])("a rollback by the %s brings the old template back", async (way) => {
  const cluster = await startCluster({ legacyApis: true });
  const resource = resourceOf("extensions/v1beta1", "Deployment");
  for (const image of ["app:1", "app:2"]) await cluster.apply(old("extensions/v1beta1", "Deployment", { image }));
  const target = { name: "web", namespace: "default", subresource: "rollback" };
  if (way === "field") await cluster.patch(resource, "web", { spec: { rollbackTo: {} } });
  else await cluster.client.subresource("create", resource, target, { name: "web", rollbackTo: { revision: 1 } });
  await cluster.advance("1m");
  const { spec } = await cluster.get(resource, "web");
  expect([spec.template.spec.containers[0].image, spec.rollbackTo]).toEqual(["app:1", undefined]);
});

test("templateGeneration is the annotation of apps/v1", async () => {
  const cluster = await startCluster({ legacyApis: true });
  for (const image of ["app:1", "app:2"]) await cluster.apply(old("extensions/v1beta1", "DaemonSet", { image }));
  const key = "deprecated.daemonset.template.generation";
  const { spec, metadata } = await cluster.get(resourceOf("extensions/v1beta1", "DaemonSet"), "web");
  expect([spec.templateGeneration, metadata.annotations[key]]).toEqual([2, undefined]);
  expect((await cluster.get(daemonSets, "web")).metadata.annotations[key]).toBe("2");
});

test.each(["Background", "Foreground"])("a deletion in the %s removes the pods", async (propagationPolicy) => {
  const cluster = await startCluster({ legacyApis: true });
  await cluster.apply(old("extensions/v1beta1", "Deployment"));
  await cluster.delete(resourceOf("extensions/v1beta1", "Deployment"), "web", { propagationPolicy });
  await cluster.advance("1m");
  expect([await cluster.list(deployments), await cluster.list(pods)]).toEqual([[], []]);
});

test("the older discovery lists the old versions, which have no APIService", async () => {
  const { api } = await startCluster({ legacyApis: true });
  const versions = registeredGroups(servedGroups(api.registry), api).flatMap(({ name, versions }) =>
    versions.map(({ version }) => `${name}/${version}`),
  );
  expect(versions).toEqual(expect.arrayContaining(["apps/v1", "apps/v1beta1", "apps/v1beta2", "extensions/v1beta1"]));
});
