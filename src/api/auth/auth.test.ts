import { expect, test } from "vitest";
import { pod } from "../../../test/support/cluster.ts";
import { startServed } from "../../../test/support/served.ts";
import { clusterRoles, pods, roleBindings, secrets, serviceAccounts } from "../../model/generated/resources.ts";
import { createClusterKeys } from "../../pki/cluster-keys.ts";
import { permissionsBeyond } from "./rules.ts";

const namespace = "default";
const configMapsPath = "/api/v1/namespaces/default/configmaps";

async function withViewer() {
  const cluster = await startServed();
  await cluster.client.create(serviceAccounts, { metadata: { name: "robot", namespace } });
  const binding = {
    roleRef: { kind: "ClusterRole", name: "view" },
    subjects: [{ kind: "ServiceAccount", name: "robot" }],
  };
  await cluster.client.create(roleBindings, { metadata: { name: "robot", namespace }, ...binding });
  await expect.poll(async () => (await cluster.client.get(clusterRoles, { name: "view" })).rules).toBeTruthy();
  const issue = async (spec = {}) =>
    (await cluster.call("POST", "/api/v1/namespaces/default/serviceaccounts/robot/token", { body: { spec } })).body
      .status.token;
  const codeWith = async (token, path = configMapsPath) => (await cluster.call("GET", path, { token })).code;
  return { ...cluster, issue, codeWith };
}

test("without credentials only health and version answer, and another CA's certificate is no credential", async () => {
  const { call } = await startServed();
  const paths = ["/healthz", "/livez", "/readyz", "/version", "/", "/api", "/openapi/v2", configMapsPath];
  const codes = await Promise.all(paths.map(async (path) => (await call("GET", path, { tls: {} })).code));
  expect(codes).toEqual([200, 200, 200, 200, 403, 403, 403, 403]);
  expect((await call("GET", "/api", { tls: createClusterKeys().admin })).code).toBe(401);
});

test("a token has its account's rights, for the API's audience only, and cannot be altered", async () => {
  const { issue, codeWith } = await withViewer();
  const token = await issue();
  const others = ["/api/v1/namespaces/default/secrets", "/api/v1/namespaces/kube-system/configmaps"];
  expect([await codeWith(token), ...(await Promise.all(others.map((path) => codeWith(token, path))))]).toEqual([
    200, 403, 403,
  ]);
  const [header, , signature] = token.split(".");
  const foreign = await issue({ audiences: ["vault"] });
  expect([await codeWith(foreign), await codeWith([header, foreign.split(".")[1], signature].join("."))]).toEqual([
    401, 401,
  ]);
});

test("a token dies with its pod, its Secret or its account", async () => {
  const { client, issue, codeWith } = await withViewer();
  await client.create(pods, pod("p", { serviceAccountName: "robot" }, { namespace }));
  const annotations = { "kubernetes.io/service-account.name": "robot" };
  await client.create(secrets, {
    metadata: { name: "s", namespace, annotations },
    type: "kubernetes.io/service-account-token",
  });
  const stored = async () => (await client.get(secrets, { name: "s", namespace })).data?.token;
  await expect.poll(stored).toBeDefined();
  const cases = [
    [await issue({ boundObjectRef: { apiVersion: "v1", kind: "Pod", name: "p" } }), pods, "p"],
    [atob(await stored()), secrets, "s"],
    [await issue(), serviceAccounts, "robot"],
  ];
  for (const [token, resource, name] of cases) {
    expect(await codeWith(token)).toBe(200);
    await client.delete(resource, { name, namespace }, { gracePeriodSeconds: 0 });
    expect(await codeWith(token)).toBe(401);
  }
});

test("escalation lists what is not held, and a right to some names does not cover all", () => {
  const held = [
    { apiGroups: [""], resources: ["secrets"], resourceNames: ["a"], verbs: ["*"] },
    { apiGroups: ["*"], resources: ["*/scale"], verbs: ["get"] },
  ];
  const wanted = [
    { apiGroups: [""], resources: ["secrets"], resourceNames: ["a"], verbs: ["get"] },
    { apiGroups: ["apps"], resources: ["deployments/scale"], verbs: ["get", "*"] },
    { apiGroups: [""], resources: ["secrets"], verbs: ["get", "list"] },
  ];
  expect(permissionsBeyond(held, wanted)).toEqual([
    '{APIGroups:[""], Resources:["secrets"], Verbs:["get" "list"]}',
    '{APIGroups:["apps"], Resources:["deployments/scale"], Verbs:["*"]}',
  ]);
});

test("a right to one name allows a list of that name, and no creation under its cover", async () => {
  const { client, call } = await startServed();
  const rules = [{ apiGroups: [""], resources: ["configmaps"], resourceNames: ["mine"], verbs: ["list", "create"] }];
  await client.create(clusterRoles, { metadata: { name: "narrow" }, rules });
  const binding = { roleRef: { kind: "ClusterRole", name: "narrow" }, subjects: [{ kind: "User", name: "jane" }] };
  await client.create(roleBindings, { metadata: { name: "narrow", namespace }, ...binding });
  const asJane = async (method, query, body) =>
    (await call(method, configMapsPath + query, { body, headers: { "impersonate-user": "jane" } })).code;
  const mine = "?fieldSelector=metadata.name%3Dmine";
  const codes = [
    await asJane("GET", mine),
    await asJane("GET", ""),
    await asJane("POST", mine, { metadata: { name: "other" } }),
  ];
  expect(codes).toEqual([200, 403, 403]);
});
