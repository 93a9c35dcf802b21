import { expect, onTestFinished, test, vi } from "vitest";
import { startServed } from "../../test/support/served.ts";
import { clusterRoleBindings } from "../model/generated/resources.ts";
import { Authorizer } from "./auth/authorizer.ts";

const CONFIG_MAPS = "/api/v1/namespaces/default/configmaps";

test("a request is authorized once, and its write carries its id and both of its users", async () => {
  const { call, records } = await startServed({ nodes: 0, authorizationModes: ["AlwaysAllow"] });
  const decide = vi.spyOn(Authorizer.prototype, "decide");
  onTestFinished(() => decide.mockRestore());
  const writes = [];
  records.subscribeToWrites((write) => write.object.metadata.name === "a" && writes.push(write));

  const headers = { "impersonate-user": "bob" };
  const reply = await call("POST", CONFIG_MAPS, { body: { metadata: { name: "a" } }, headers });

  expect(decide.mock.calls.filter(([{ user }]) => user.username === "bob")).toHaveLength(1);
  expect(writes).toHaveLength(1);
  expect(writes[0].author.record).toMatchObject({
    id: reply.headers["audit-id"],
    user: { username: "wherry-admin" },
    impersonatedUser: { username: "bob" },
    access: { allowed: true },
  });
});

test.for([
  ["GET", `${CONFIG_MAPS}?fieldSelector=metadata.name`, 400],
  ["GET", `${CONFIG_MAPS}?limit=x`, 400],
  ["GET", `${CONFIG_MAPS}/%zz`, 400],
  ["GET", `${CONFIG_MAPS}/a/b/c`, 404],
  ["OPTIONS", CONFIG_MAPS, 405],
])("%s %s is authenticated before it is refused with %i, and is recorded", async ([method, path, code]) => {
  const { call, records } = await startServed({ nodes: 0 });
  const codes = [];
  records.subscribe(({ stage, request }) => stage === "ResponseComplete" && request.http && codes.push(request.code));
  expect((await call(method, path, { token: "wrong" })).code).toBe(401);
  expect((await call(method, path)).code).toBe(code);
  expect(codes).toEqual([401, code]);
});

async function tokenOfAdministrator(call) {
  const accounts = "/api/v1/namespaces/default/serviceaccounts";
  await call("POST", accounts, { body: { metadata: { name: "a" } } });
  const subjects = [{ kind: "ServiceAccount", namespace: "default", name: "a" }];
  const binding = { metadata: { name: "a" }, roleRef: { kind: "ClusterRole", name: "cluster-admin" }, subjects };
  await call("POST", "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings", { body: binding });
  return (await call("POST", `${accounts}/a/token`, { body: { spec: {} } })).body.status.token;
}

test("a watch ends, and sends nothing more, once its token's account is gone", async () => {
  const { call, open } = await startServed({ nodes: 0 });
  const secrets = "/api/v1/namespaces/default/secrets";
  const watch = await open("GET", `${secrets}?watch=1`, { token: await tokenOfAdministrator(call) });
  await call("DELETE", "/api/v1/namespaces/default/serviceaccounts/a");
  await call("POST", secrets, { body: { metadata: { name: "new" } } });
  expect([watch.statusCode, await watch.toArray()]).toEqual([200, []]);
});

test("access is decided after the server has caught up with its store", async () => {
  const { call, client, storage } = await startServed({ nodes: 0, controllers: ["none"] });
  const token = await tokenOfAdministrator(call);
  // The binding's deletion reaches the cache only while the request waits, as another server's would.
  const catchUp = vi.spyOn(storage, "catchUp").mockImplementation(() => {
    catchUp.mockRestore();
    return client.delete(clusterRoleBindings, { name: "a" });
  });
  expect((await call("GET", CONFIG_MAPS, { token })).code).toBe(403);
});
