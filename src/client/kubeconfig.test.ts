import { readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { scratchFolder } from "../../test/support/folders.ts";
import { startServed } from "../../test/support/served.ts";
import { serviceAccounts } from "../model/generated/resources.ts";
import { realClock } from "../time/real-clock.ts";
import { HttpTransport } from "./http-transport.ts";
import { readKubeconfig } from "./kubeconfig.ts";

const apiVersion = "client.authentication.k8s.io/v1";

/**
 * Starts a server, and writes a kubeconfig whose plugin logs each run and prints the status last passed to `answer`.
 */
async function withPlugin(overrides = {}, usesHttp1 = false) {
  const served = await startServed();
  const folder = scratchFolder();
  const config = JSON.parse(served.kubeconfig);
  const admin = config.users[0].user;
  const script = `const fs = require("fs");
    fs.appendFileSync(process.env.FOLDER + "/runs", process.env.KUBERNETES_EXEC_INFO + "\\n");
    process.stdout.write(fs.readFileSync(process.env.FOLDER + "/answer"));`;
  const env = [{ name: "FOLDER", value: folder }];
  const exec = { apiVersion, command: process.execPath, args: ["-e", script], env, ...overrides };
  config.users[0].user = { exec };
  writeFileSync(join(folder, "config"), JSON.stringify(config));
  const transport = new HttpTransport({ ...(await readKubeconfig(join(folder, "config"))), usesHttp1 }, realClock);
  onTestFinished(() => transport.close());
  const review = { method: "POST", path: "/apis/authentication.k8s.io/v1/selfsubjectreviews", body: {} };
  return {
    served,
    certificate: {
      clientCertificateData: atob(admin["client-certificate-data"]),
      clientKeyData: atob(admin["client-key-data"]),
    },
    answer: (status) => writeFileSync(join(folder, "answer"), JSON.stringify({ apiVersion, status })),
    runs: () => readFileSync(join(folder, "runs"), "utf8").trim().split("\n").map(JSON.parse),
    whoAmI: async () => (await transport.send(review)).status.userInfo.username,
  };
}

test.for([false, true])(
  "a plugin's certificate is fetched once for many requests (HTTP/1.1: %s)",
  async (usesHttp1) => {
    const { answer, certificate, whoAmI, runs } = await withPlugin({ provideClusterInfo: true }, usesHttp1);
    answer(certificate);
    expect(await Promise.all([whoAmI(), whoAmI()])).toEqual(["wherry-admin", "wherry-admin"]);
    expect(runs()).toMatchObject([
      { spec: { interactive: false, cluster: { server: expect.stringMatching(/^https/) } } },
    ]);
  },
);

test("a plugin runs again after its token was refused, or has expired", async () => {
  const { served, answer, whoAmI, runs } = await withPlugin();
  const account = { name: "robot", namespace: "default" };
  await served.client.create(serviceAccounts, { metadata: account });
  const { status } = await served.client.subresource(
    "create",
    serviceAccounts,
    { ...account, subresource: "token" },
    {},
  );
  answer({ token: "wrong" });
  await expect(whoAmI()).rejects.toMatchObject({ code: 401 });
  answer({ token: status.token, expirationTimestamp: "2001-01-01T00:00:00Z" });
  expect(await whoAmI()).toBe("system:serviceaccount:default:robot");
  await whoAmI();
  expect(runs()).toHaveLength(3);
});

test.for([
  [{ command: "no-such-plugin", installHint: "Install it." }, "failed: it is not installed. Install it."],
  [{ args: ["-e", "process.exit(3)"] }, "failed: it ended with status 3"],
  [{ args: ["-p", "'secret'"] }, "failed: it printed no JSON"],
])("a plugin that fails says why: %j", async ([overrides, message]) => {
  await expect((await withPlugin(overrides)).whoAmI()).rejects.toThrow(message);
});

test("the files of KUBECONFIG are merged, and the first to define a name wins", async () => {
  const first = scratchFolder();
  const second = scratchFolder();
  const cluster = (port) => `clusters: [{name: c, cluster: {server: "https://127.0.0.1:${port}"}}]`;
  writeFileSync(join(first, "config"), `current-context: x\n${cluster(1)}`);
  const rest =
    "contexts: [{name: x, context: {cluster: c, user: u, namespace: shop}}]\nusers: [{name: u, user: {tokenFile: t}}]";
  writeFileSync(join(second, "config"), `current-context: other\n${cluster(2)}\n${rest}`);
  writeFileSync(join(second, "t"), "abc\n");
  vi.stubEnv("KUBECONFIG", [join(first, "missing"), join(first, "config"), join(second, "config")].join(delimiter));
  onTestFinished(() => vi.unstubAllEnvs());
  const { server, namespace, credentials } = await readKubeconfig();
  expect([server, namespace, await credentials.get(0)]).toEqual(["https://127.0.0.1:1", "shop", { token: "abc" }]);
});
