import { expect, onTestFinished, test } from "vitest";
import { callerOf } from "../../test/support/caller.ts";
import { startCluster } from "../../test/support/cluster.ts";
import { configMaps } from "../model/generated/resources.ts";
import { createClusterKeys, kubeconfigOf } from "../pki/cluster-keys.ts";
import { createIdentity, identityOf } from "../pki/identity.ts";
import { openApiPort } from "./api-port.ts";
import { serveApi } from "./api-routes.ts";

test("the parts of an identity may come from different CAs", async () => {
  const serving = createClusterKeys();
  const clients = createClusterKeys();
  const identity = { ...createIdentity(), serving: identityOf(serving).serving, clientCAs: clients.authority.cert };
  const cluster = await startCluster({ identity });
  const listener = await openApiPort({ identity, reportError: expect.unreachable, host: "127.0.0.1", port: 0 });
  onTestFinished(listener.close);
  serveApi(listener, cluster);

  const { call } = callerOf(kubeconfigOf(serving, `https://127.0.0.1:${listener.port}`));
  expect((await call("GET", "/api/v1/pods", { tls: clients.admin })).code).toBe(200);
  expect((await call("GET", "/api/v1/pods", { tls: serving.admin })).code).toBe(401);
  expect((await cluster.get(configMaps, "kube-root-ca.crt")).data["ca.crt"]).toBe(serving.authority.cert);
});
