import { expect, onTestFinished, test, vi } from "vitest";
import { startServed } from "../../test/support/served.ts";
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
