import { expect, test } from "vitest";
import { up, wherry, wherryOnTerminal } from "./support/processes.ts";

const linkPattern = /http:\/\/127\.0\.0\.1:\d+\/#secret=\S+/;

test("up keeps the link out of a pipe, and `wherry dashboard` prints one that opens the dashboard", async () => {
  const cluster = await up(["--memory"]);
  const { code, stdout } = await wherry(["dashboard"], { env: { KUBECONFIG: cluster.path } }).ended;
  expect([code, stdout]).toEqual([0, expect.stringMatching(linkPattern)]);
  const [origin, secret] = stdout.trim().split("/#secret=");
  expect((await fetch(`${origin}/live`, { headers: { authorization: `Bearer ${secret}` } })).status).toBe(200);
  cluster.child.kill("SIGINT");
  const output = await cluster.ended;
  expect(output.stdout).toContain("`wherry dashboard`");
  expect(output.stdout + output.stderr).not.toContain(secret);
});

test.runIf(process.platform === "linux")("up prints the link on a terminal", async () => {
  const cluster = wherryOnTerminal(["up", "--memory"]);
  const [, line] = await cluster.printed(/^(.*[Dd]ashboard.*)\r\n/m);
  expect(line).toMatch(linkPattern);
  cluster.child.stdin.write("\x03");
  await cluster.ended;
});

test("a user who may do everything, but is not in system:masters, is refused the link", async () => {
  const { call } = await up(["--memory"]);
  const binding = {
    metadata: { name: "ann" },
    roleRef: { kind: "ClusterRole", name: "cluster-admin" },
    subjects: [{ kind: "User", name: "ann" }],
  };
  await call("POST", "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings", { body: binding });
  const { code, text } = await call("GET", "/wherry/dashboard", { headers: { "impersonate-user": "ann" } });
  expect([code, text]).toEqual([403, expect.stringContaining("only the group system:masters")]);
});

test("`wherry dashboard` says when the server has none", async () => {
  const { path } = await up(["--memory", "--no-dashboard"]);
  expect(await wherry(["dashboard", "--kubeconfig", path]).ended).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringContaining("this server has no dashboard"),
  });
});
