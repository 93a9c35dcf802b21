import { request } from "node:https";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import {
  array,
  definition,
  instance,
  integer,
  object,
  resourceOf,
  reviewed,
  startServer,
  version,
} from "../../test/extensions/support.ts";
import { pod, startCluster } from "../../test/support/cluster.ts";
import { apiServices, customResourceDefinitions, namespaces, pods } from "../model/generated/resources.ts";
import { parseRoute } from "../model/settings/routes.ts";
import { settingsOf } from "../model/settings/settings.ts";
import { LocalStore } from "../store/local-store.ts";
import { serveCluster } from "./served-cluster.ts";

const service = { namespace: "ops", name: "hook" };
const routesTo = ({ port }) => [parseRoute(`ops/hook=127.0.0.1:${port}`)];
const hint = expect.stringMatching(/^hint: .* was skipped.* --route ops\/hook=HOST:PORT$/);

function podWebhook({ caBundle }, rest = {}) {
  const rules = [{ operations: ["CREATE"], apiGroups: [""], apiVersions: ["v1"], resources: ["pods"] }];
  const clientConfig = { service: { ...service, path: "/inject" }, caBundle };
  return {
    apiVersion: "admissionregistration.k8s.io/v1",
    kind: "MutatingWebhookConfiguration",
    metadata: { name: "inject" },
    webhooks: [
      {
        name: "inject.example.com",
        clientConfig,
        rules,
        sideEffects: "None",
        admissionReviewVersions: ["v1"],
        ...rest,
      },
    ],
  };
}

const draft = pod("a", {}, { namespace: "default" });
const sidecar = [{ op: "add", path: "/spec/containers/-", value: { name: "side", image: "side:1" } }];
const injecting = (_, review) =>
  reviewed(review, { allowed: true, patchType: "JSONPatch", patch: btoa(JSON.stringify(sidecar)) });

test.each([
  "ops/hook",
  "hook=localhost:1",
  "ops/hook=localhost",
  "ops/hook=localhost:0",
  "ops/hook=a:70000",
  "Ops/a=b:1",
])("%s is no route", (text) => expect(() => parseRoute(text)).toThrow("NAMESPACE/SERVICE=HOST:PORT"));

test("a route may name an IPv6 host", () => {
  expect(parseRoute("ops/hook=[::1]:9443")).toEqual({ ...service, host: "::1", port: 9443 });
});

test("a webhook with no route is skipped with a hint", async () => {
  const { client, apply } = await startCluster();
  await apply(podWebhook({}));
  const warnings = [];
  await client.create(pods, draft, { onWarning: (text) => warnings.push(text) });
  expect(warnings).toEqual([hint]);
});

test("under strict webhooks, the failure policy decides", async () => {
  const { client, apply } = await startCluster({ skippedWebhooks: "none" });
  await apply(podWebhook({}));
  await expect(client.create(pods, draft)).rejects.toThrow(/failed calling webhook "inject.example.com".*has no route/);
  await apply(podWebhook({}, { failurePolicy: "Ignore" }));
  expect((await client.create(pods, draft)).metadata.name).toBe("a");
});

test("what a routed webhook adds is defaulted, and seen by the built-in plugins", async () => {
  const server = await startServer(injecting, ["hook.ops.svc"]);
  const { client, apply } = await startCluster({ routes: routesTo(server) });
  await apply(podWebhook(server));
  const [main, side] = (await client.create(pods, draft)).spec.containers;
  expect(side).toMatchObject({ imagePullPolicy: "IfNotPresent", volumeMounts: [main.volumeMounts[0]] });
});

test("a routed webhook needs a certificate for its Service's name, from the bundle's authority", async () => {
  const server = await startServer(injecting, ["127.0.0.1", "other.ops.svc"]);
  const { client, apply } = await startCluster({ routes: routesTo(server) });
  await apply(podWebhook(server));
  await expect(client.create(pods, draft)).rejects.toThrow("certificate is valid for other.ops.svc, not hook.ops.svc");
  await apply(podWebhook({ caBundle: null }));
  await expect(client.create(pods, draft)).rejects.toThrow(/unable to verify/);
});

test("a conversion webhook with no route changes only the version, with a hint", async () => {
  const { client, apply } = await startCluster();
  const conversion = { strategy: "Webhook", webhook: { clientConfig: { service }, conversionReviewVersions: ["v1"] } };
  await apply(
    definition(
      "Rope",
      ["v1", "v2"].map((name) => version(name, object({ size: integer }))),
      { conversion },
    ),
  );
  const ropes = resourceOf("Rope", "v2");
  const warnings = [];
  const rope = instance(ropes, "a", { size: 1, metadata: { namespace: "default" } });
  await client.create(ropes, rope, { onWarning: (text) => warnings.push(text) });
  expect(warnings).toEqual([hint]);
  expect((await client.get(resourceOf("Rope"), rope.metadata)).size).toBe(1);
});

test("a conversion webhook with no route loses no version's fields", async () => {
  const { apply, get, patch, ...cluster } = await startCluster();
  const conversion = { strategy: "Webhook", webhook: { clientConfig: { service }, conversionReviewVersions: ["v1"] } };
  const schema = (own) => object({ [own]: integer, knots: array(object({ at: integer, [own]: integer })) });
  await apply(definition("Rope", [version("v1", schema("feet")), version("v2", schema("metres"))], { conversion }));
  const v1 = resourceOf("Rope");
  const v2 = resourceOf("Rope", "v2");
  const knots = [1, 2, 3].map((at) => ({ at, metres: at }));
  await apply(instance(v2, "a", { metres: 5, knots, metadata: { namespace: "default", finalizers: ["a.b/c"] } }));
  expect(await get(v2, "a")).toMatchObject({ metres: 5, knots });
  expect(await get(v1, "a")).not.toHaveProperty("metres");

  await patch(v1, "a", { feet: 16, knots: [{ at: 3 }, { at: 20 }, { at: 1 }, { at: 4 }] });
  await cluster.delete(v1, "a");
  const { metres, knots: kept } = await get(v2, "a");
  expect([metres, kept]).toEqual([5, [knots[2], { at: 20, metres: 2 }, knots[0], { at: 4 }]]);
  await patch(v2, "a", { metres: null });
  expect(await get(v2, "a")).not.toHaveProperty("metres");
  expect((await get(v1, "a")).feet).toBe(16);
});

test("a cluster starts and works while a conversion webhook is down, and catches up when it is back", async () => {
  const first = await startCluster();
  const conversion = { strategy: "Webhook", webhook: { clientConfig: { service }, conversionReviewVersions: ["v1"] } };
  const ropes = definition("Rope", [version("v1", object({})), version("v2", object({}))], { conversion });
  await first.apply(ropes, instance(resourceOf("Rope"), "a", { metadata: { namespace: "default" } }));
  const store = new LocalStore();
  await store.load(await first.store.snapshot());

  const faults = [];
  const reportError = (context) => faults.push(context);
  const cluster = await startCluster({ store, seed: 2, skippedWebhooks: "none", reportError });
  await cluster.apply({ apiVersion: "v1", kind: "Namespace", metadata: { name: "b" } });
  await cluster.delete(namespaces, "b");
  await expect(cluster.get(namespaces, "b")).rejects.toMatchObject({ code: 404 });
  await cluster.advance("1m");
  expect(faults).toEqual([`watching ${ropes.metadata.name}`]);

  await cluster.patch(customResourceDefinitions, ropes.metadata.name, { spec: { conversion: null } });
  await cluster.delete(customResourceDefinitions, ropes.metadata.name);
  await cluster.advance("1m");
  await expect(cluster.get(customResourceDefinitions, ropes.metadata.name)).rejects.toMatchObject({ code: 404 });
});

function apiService(group, version, rest = {}) {
  const spec = { group, version, service, groupPriorityMinimum: 100, versionPriority: 100, ...rest };
  return {
    apiVersion: "apiregistration.k8s.io/v1",
    kind: "APIService",
    metadata: { name: `${version}.${group}` },
    spec,
  };
}

test("an APIService with no route hides nothing and holds up nothing", async () => {
  const cluster = await startCluster();
  const before = await cluster.client.discover();
  await cluster.apply(apiService("far.example.com", "v1"), apiService("metrics.k8s.io", "v1beta1"));
  const availability = async (name) => (await cluster.get(apiServices, name)).status.conditions[0];
  expect(await availability("v1.far.example.com")).toMatchObject({ status: "False", reason: "ServiceNotRouted" });
  expect(await availability("v1beta1.metrics.k8s.io")).toMatchObject({ status: "True", reason: "Local" });
  expect(await cluster.client.discover()).toEqual(before);

  await cluster.apply({ apiVersion: "v1", kind: "Namespace", metadata: { name: "b" } });
  await cluster.delete(namespaces, "b");
  await expect(cluster.get(namespaces, "b")).rejects.toMatchObject({ code: 404 });
});

test("a routed APIService is in discovery, and gets authorized requests with their user", async () => {
  const resources = [{ name: "stars", singularName: "star", namespaced: false, kind: "Star", verbs: ["list"] }];
  const backend = await startServer(
    (path, _, { headers, socket }) =>
      path.endsWith("/v1") ? { resources } : { headers, proxy: socket.getPeerCertificate().subject.CN },
    ["hook.ops.svc"],
    { requestCert: true, rejectUnauthorized: false },
  );
  const { client, url, kubeconfig, stop } = await serveCluster({
    settings: settingsOf({ routes: routesTo(backend) }),
    reportError: expect.unreachable,
  });
  onTestFinished(stop);
  await client.create(apiServices, apiService("far.example.com", "v1", { caBundle: backend.caBundle }));
  const pem = (key) => atob(new RegExp(`${key}-data"?: *"?([\\w+/=]+)`).exec(kubeconfig)[1]);
  const admin = { cert: pem("client-certificate"), key: pem("client-key") };
  const get = (path, headers) =>
    new Promise((resolve, reject) => {
      const options = { ca: pem("certificate-authority"), headers, ...admin };
      request(url + path, options, (response) => resolve(json(response)))
        .on("error", reject)
        .end();
    });

  const { items } = await get("/apis", {
    accept: "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList",
  });
  expect(items.at(-1).versions).toMatchObject([{ freshness: "Current", resources: [{ resource: "stars" }] }]);

  const stars = "/apis/far.example.com/v1/stars";
  const claims = { "impersonate-user": "ann", "impersonate-group": "system:masters", "x-remote-extra-role": "forged" };
  const { headers, proxy } = await get(stars, claims);
  expect(proxy).toBe("front-proxy-client");
  expect(headers).toMatchObject({ "x-remote-user": "ann", "x-remote-group": "system:masters, system:authenticated" });
  expect(Object.keys(claims).filter((name) => name in headers)).toEqual([]);
  expect(await get(stars, { "impersonate-user": "ann" })).toMatchObject({ code: 403 });
});
