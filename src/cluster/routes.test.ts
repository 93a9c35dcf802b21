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

/** The webhook's Service, with a simulated pod behind it. */
const backend = ({ annotations = undefined, spec = {} } = {}) => [
  { apiVersion: "v1", kind: "Namespace", metadata: { name: "ops" } },
  {
    apiVersion: "v1",
    kind: "Service",
    metadata: service,
    spec: { selector: { app: "hook" }, ports: [{ port: 443 }], ...spec },
  },
  pod("hook", {}, { namespace: "ops", labels: { app: "hook" }, annotations }),
];

async function startWithBackend(options = {}, objects = backend()) {
  const cluster = await startCluster(options);
  for (const each of objects) await cluster.apply(each);
  return cluster;
}

async function restart(cluster, options = {}) {
  const store = new LocalStore();
  await store.load(await cluster.store.snapshot());
  return startCluster({ store, seed: 2, ...options });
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

test("a webhook with no route is skipped with a hint, while its pod is ready", async () => {
  const { client, apply, ...cluster } = await startWithBackend();
  await apply(podWebhook({}));
  const warnings = [];
  await client.create(pods, draft, { onWarning: (text) => warnings.push(text) });
  expect(warnings).toEqual([hint]);
  await cluster.delete(pods, "hook", { namespace: "ops" });
  await expect(client.create(pods, draft)).rejects.toThrow("no endpoints available");
});

const noEndpoints = 'no endpoints available for service "hook"';

test.each([
  ["is missing", [], 'service "hook" not found'],
  ["lacks the port", backend({ spec: { ports: [{ port: 80 }] } }), 'no service port 443 found for service "hook"'],
  ["has an unready pod", backend({ annotations: { "sim.wherry/ready": "false" } }), noEndpoints],
  ["selects other pods", backend({ spec: { selector: { app: "other" } } }), noEndpoints],
  ["has no selector", backend({ spec: { selector: undefined } }), noEndpoints],
  ["names a port that the pod lacks", backend({ spec: { ports: [{ port: 443, targetPort: "tls" }] } }), noEndpoints],
])("if a webhook's Service %s, the failure policy decides", async (_, objects, why) => {
  const { client, apply } = await startWithBackend({}, objects);
  await apply(podWebhook({}));
  await expect(client.create(pods, draft)).rejects.toThrow(
    `Post "https://hook.ops.svc:443/inject?timeout=10s": ${why}`,
  );
  await apply(podWebhook({}, { failurePolicy: "Ignore" }));
  expect((await client.create(pods, draft)).metadata.name).toBe("a");
});

test("under strict webhooks, the failure policy decides", async () => {
  const { client, apply } = await startWithBackend({ skippedWebhooks: "none" });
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
  const { client, apply } = await startWithBackend();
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

const v1 = resourceOf("Rope");
const v2 = resourceOf("Rope", "v2");
const knots = [1, 2, 3].map((at) => ({ at, metres: at }));

/** A Rope written as v2, whose `metres` the storage version has as `feet`. */
async function startWithRope(caBundle = undefined) {
  const cluster = await startWithBackend();
  const webhook = { clientConfig: { service, caBundle }, conversionReviewVersions: ["v1"] };
  const schema = (own) =>
    object({ [own]: integer, age: integer, knots: array(object({ at: integer, [own]: integer })) });
  const versions = [version("v1", schema("feet")), version("v2", schema("metres"))];
  await cluster.apply(definition("Rope", versions, { conversion: { strategy: "Webhook", webhook } }));
  await cluster.apply(
    instance(v2, "a", { metres: 5, knots, metadata: { namespace: "default", finalizers: ["a.b/c"] } }),
  );
  return cluster;
}

test("a conversion webhook with no route loses no version's fields", async () => {
  const { get, patch, ...cluster } = await startWithRope();
  expect(await get(v2, "a")).toMatchObject({ metres: 5, knots });
  expect(await get(v1, "a")).not.toHaveProperty("metres");

  await expect(patch(v1, "a", { feet: 16 })).rejects.toThrow(/no one version has all the fields.*--route ops\/hook=/);
  await patch(v1, "a", { knots: [{ at: 3 }, { at: 20 }, { at: 1 }, { at: 4 }] });
  await cluster.delete(v1, "a");
  const { metres, knots: kept } = await get(v2, "a");
  expect([metres, kept]).toEqual([5, [knots[2], { at: 20, metres: 2 }, knots[0], { at: 4 }]]);
  await patch(v2, "a", { metres: null, knots: null });
  await patch(v1, "a", { feet: 16 });
  expect(await get(v2, "a")).not.toHaveProperty("metres");
  expect((await get(v1, "a")).feet).toBe(16);
});

test("what was written while conversion was skipped is converted whole once there is a route", async () => {
  const server = await startServer(
    (_, review) => {
      const { objects, desiredAPIVersion: apiVersion } = review.request;
      const convertedObjects = objects.map(({ metres, feet, ...rest }) =>
        metres ? { ...rest, apiVersion, feet: metres * 3 } : { ...rest, apiVersion, metres: feet / 3 },
      );
      return reviewed(review, { result: { status: "Success" }, convertedObjects });
    },
    ["hook.ops.svc"],
  );
  const first = await startWithRope(server.caBundle);
  await first.patch(v1, "a", { age: 1 });
  const { get, patch } = await restart(first, { routes: routesTo(server) });
  expect(await get(v1, "a")).toMatchObject({ feet: 15, age: 1 });
  await patch(v1, "a", { age: 2 });
  expect(await get(v2, "a")).toMatchObject({ metres: 5, age: 2 });
});

test("a webhook that patches another version loses no fields to a skipped conversion", async () => {
  const patch = btoa(JSON.stringify([{ op: "add", path: "/age", value: 7 }]));
  const server = await startServer((_, review) => reviewed(review, { allowed: true, patchType: "JSONPatch", patch }));
  const { apply, get } = await startWithRope();
  const rules = [{ operations: ["CREATE"], apiGroups: [v1.group], apiVersions: ["v1"], resources: ["ropes"] }];
  await apply(podWebhook(server, { clientConfig: server.at("/"), rules }));
  await apply(instance(v2, "b", { metres: 5, metadata: { namespace: "default" } }));
  expect(await get(v2, "b")).toMatchObject({ metres: 5, age: 7 });
});

test("with no pod behind a conversion webhook only the storage version works, and it loses nothing", async () => {
  const { get, patch, apply, ...cluster } = await restart(await startWithRope());
  await cluster.delete(pods, "hook", { namespace: "ops" });
  await expect(get(v2, "a")).rejects.toThrow(noEndpoints);
  const rope = instance(v2, "b", { metadata: { namespace: "default" } });
  await expect(cluster.client.create(v2, rope)).rejects.toThrow(noEndpoints);
  await patch(v1, "a", { age: 1 });
  await apply(backend().at(-1));
  expect(await get(v2, "a")).toMatchObject({ metres: 5, knots, age: 1 });
});

test("a definition can be deleted after its conversion webhook's pod has gone", async () => {
  const cluster = await startWithRope();
  await cluster.delete(pods, "hook", { namespace: "ops" });
  await cluster.patch(v1, "a", { metadata: { finalizers: null } });
  await cluster.delete(customResourceDefinitions, String(v1.id));
  await cluster.advance("1m");
  expect(await cluster.list(customResourceDefinitions, { namespace: undefined })).toEqual([]);
});

test("a cluster starts and works while a conversion webhook is down, and catches up when it is back", async () => {
  const first = await startWithBackend();
  const conversion = { strategy: "Webhook", webhook: { clientConfig: { service }, conversionReviewVersions: ["v1"] } };
  // With the storage version not served, even the controllers' reads need the webhook.
  const versions = [version("v1", object({}), { served: false }), version("v2", object({}))];
  const ropes = definition("Rope", versions, { conversion });
  await first.apply(ropes, instance(v2, "a", { metadata: { namespace: "default" } }));

  const faults = [];
  const reportError = (context) => faults.push(context);
  const cluster = await restart(first, { skippedWebhooks: "none", reportError });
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

test("an APIService with no route hides nothing and holds up nothing while a simulated pod is behind it", async () => {
  const cluster = await startWithBackend();
  const before = await cluster.client.discover();
  await cluster.apply(apiService("far.example.com", "v1"), apiService("metrics.k8s.io", "v1beta1"));
  const availability = async (name) => (await cluster.get(apiServices, name)).status.conditions[0];
  expect(await availability("v1.far.example.com")).toMatchObject({ status: "False", reason: "ServiceNotRouted" });
  expect(await availability("v1beta1.metrics.k8s.io")).toMatchObject({ status: "True", reason: "Local" });
  expect(await cluster.client.discover()).toEqual(before);

  await cluster.apply({ apiVersion: "v1", kind: "Namespace", metadata: { name: "b" } });
  await cluster.delete(namespaces, "b");
  await expect(cluster.get(namespaces, "b")).rejects.toMatchObject({ code: 404 });

  await cluster.delete(pods, "hook", { namespace: "ops" });
  expect(await availability("v1.far.example.com")).toMatchObject({ status: "False", reason: "MissingEndpoints" });
  expect(await availability("v1beta1.metrics.k8s.io")).toMatchObject({ status: "True", reason: "Local" });
});

test("a routed APIService is in discovery, and gets authorized requests with their user", async () => {
  const resources = [{ name: "stars", singularName: "star", namespaced: false, kind: "Star", verbs: ["list"] }];
  const server = await startServer(
    (path, _, { headers, socket }) =>
      path.endsWith("/v1") ? { resources } : { headers, proxy: socket.getPeerCertificate().subject.CN },
    ["hook.ops.svc"],
    { requestCert: true, rejectUnauthorized: false },
  );
  const { client, url, kubeconfig, stop } = await serveCluster({
    settings: settingsOf({ routes: routesTo(server) }),
    reportError: expect.unreachable,
  });
  onTestFinished(stop);
  await client.create(apiServices, apiService("far.example.com", "v1", { caBundle: server.caBundle }));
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

test("a page of a list converts only as many objects as it needs", async () => {
  const converted = [];
  const server = await startServer(
    (_, review) => {
      const { objects, desiredAPIVersion: apiVersion } = review.request;
      converted.push(...objects.map(({ metadata }) => metadata.name));
      const convertedObjects = objects.map((each) => ({ ...each, apiVersion }));
      return reviewed(review, { result: { status: "Success" }, convertedObjects });
    },
    ["hook.ops.svc"],
  );
  const cluster = await startCluster({ routes: routesTo(server) });
  const webhook = { clientConfig: { service, caBundle: server.caBundle }, conversionReviewVersions: ["v1"] };
  const versions = [version("v1", object({})), version("v2", object({}), { storage: false })];
  await cluster.apply(definition("Rope", versions, { conversion: { strategy: "Webhook", webhook } }));
  const { apiVersion, kind } = v1;
  for (const [name, size] of Object.entries({ a: "long", b: "short", c: "long", d: "long" }))
    await cluster.apply({ apiVersion, kind, metadata: { name, labels: { size } } });
  converted.length = 0;
  const page = await cluster.list(v2, { limit: 2, labelSelector: "size=long" });
  expect(page.map(({ metadata }) => metadata.name)).toEqual(["a", "c"]);
  expect(converted.sort()).toEqual(["a", "b", "c"]);
});
