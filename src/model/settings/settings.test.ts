import { expect, test } from "vitest";
import { pod, startCluster } from "../../../test/support/cluster.ts";
import { startServed } from "../../../test/support/served.ts";
import { pods, serviceCIDRs, services } from "../generated/resources.ts";
import { settingsOf } from "./settings.ts";

test.for([
  [{ serviceRange: "10.96.0.1" }, /"10.96.0.1" is no Service range/],
  [{ serviceRange: "10.0.0.0/30" }, /at least 8 addresses/],
  [{ secondaryServiceRange: "10.0.0.0/24" }, /different IP families/],
  [{ nodePortRange: { min: 5, max: 4 } }, /the last node port takes a whole number from 5/],
  [{ authorizationModes: ["ABAC"] }, /no authorization mode "ABAC"; there are Node, RBAC/],
  [{ authorizationModes: [] }, /needs an authorization mode/],
  [{ disabledAdmissionPlugins: ["serviceaccount"] }, /no admission plugin "serviceaccount"/],
  [{ issuer: "" }, /issuer/],
  [{ limits: { pods: 0 } }, /the limit pods/],
  [{ nodes: 1.5 }, /nodes takes a whole number/],
])("%j is refused", ([input, message]) => {
  expect(() => settingsOf(input)).toThrow(message);
});

const service = (name, spec = {}) => ({
  apiVersion: "v1",
  kind: "Service",
  metadata: { name },
  spec: { ports: [{ port: 80 }], ...spec },
});

test("Services get their addresses and node ports from the ranges that are set", async () => {
  const cluster = await startCluster({ serviceRange: "172.20.1.16/28", nodePortRange: { min: 4000, max: 4000 } });
  expect((await cluster.get(serviceCIDRs, "kubernetes")).spec.cidrs).toEqual(["172.20.1.16/28"]);
  await cluster.apply(service("open", { type: "NodePort" }));
  expect((await cluster.get(services, "open")).spec.ports[0].nodePort).toBe(4000);
  await expect(cluster.apply(service("a", { clusterIP: "10.96.0.7" }))).rejects.toThrow("valid range, 172.20.1.16/28");

  for (let index = 0; index < 11; index++) await cluster.apply(service(`s${index}`));
  await expect(cluster.apply(service("last"))).rejects.toThrow("range is full");
  const lastOctets = (await cluster.list(services)).map(({ spec }) => spec.clusterIP.replace("172.20.1.", "")).sort();
  // The tenth address is kept for DNS.
  expect(lastOctets.join(" ")).toBe("17 18 19 20 21 22 23 24 25 27 28 29 30");
});

test("an admission plugin that is disabled does not run, and the others do", async () => {
  const cluster = await startCluster({ disabledAdmissionPlugins: ["ServiceAccount"] });
  await cluster.apply(pod("a"));
  const { spec } = await cluster.get(pods, "a");
  expect([spec.serviceAccountName, spec.priority]).toEqual([undefined, 0]);
});

test("the pod limit is a setting", async () => {
  const cluster = await startCluster({ limits: { pods: 1 } });
  await expect(cluster.apply(pod("a"), pod("b"))).rejects.toThrow("at most 1 pods");
});

test.for([
  [["RBAC"], 403],
  [["AlwaysDeny"], 403],
  [["RBAC", "AlwaysAllow"], 200],
])("under %j a user with no role gets %i", async ([authorizationModes, code]) => {
  const { call } = await startServed({ nodes: 0, authorizationModes });
  expect((await call("GET", "/api/v1/pods", { headers: { "impersonate-user": "nobody" } })).code).toBe(code);
});

test("tokens carry the issuer that is set, and are accepted under it", async () => {
  const issuer = "https://issuer.example";
  const { call } = await startServed({ nodes: 0, issuer });
  const accounts = "/api/v1/namespaces/default/serviceaccounts";
  await call("POST", accounts, { body: { metadata: { name: "a" } } });
  const { token } = (await call("POST", `${accounts}/a/token`, { body: { spec: {} } })).body.status;
  expect(JSON.parse(Buffer.from(token.split(".")[1], "base64url"))).toMatchObject({ iss: issuer, aud: [issuer] });
  expect((await call("GET", "/.well-known/openid-configuration", { token })).body.issuer).toBe(issuer);
});
