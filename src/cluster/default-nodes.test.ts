import { expect, onTestFinished, test } from "vitest";
import { scratchFolder } from "../../test/support/folders.ts";
import { nodes } from "../model/generated/resources.ts";
import { settingsOf } from "../model/settings/settings.ts";
import { createClusterKeys } from "../pki/cluster-keys.ts";
import { identityOf } from "../pki/identity.ts";
import { createCluster } from "./cluster.ts";
import { serveCluster } from "./served-cluster.ts";

const namesIn = async ({ client }) => (await client.list(nodes)).items.map(({ metadata }) => metadata.name);

test.for([
  { host: "127.0.0.1", asked: undefined, count: 3 },
  { host: "192.0.2.1", asked: undefined, count: 0 },
  { host: "192.0.2.1", asked: 2, count: 2 },
])("a new cluster at $host with --nodes $asked has $count simulated nodes", async ({ host, asked, count }) => {
  const cluster = await createCluster({
    settings: settingsOf({ nodes: asked }),
    identity: identityOf(createClusterKeys()),
    address: { host, port: 6443 },
    reportError: expect.unreachable,
  });
  onTestFinished(cluster.stop);
  expect(await namesIn(cluster)).toHaveLength(count);
});

test("a cluster that has a real node gets no simulated one at its next start", async () => {
  const options = { dataFolder: scratchFolder(), reportError: expect.unreachable };
  const first = await serveCluster({ ...options, settings: settingsOf({ nodes: 0 }) });
  await first.client.create(nodes, { metadata: { name: "real" } });
  await first.stop();
  const second = await serveCluster({ ...options, settings: settingsOf() });
  onTestFinished(second.stop);
  expect(await namesIn(second)).toEqual(["real"]);
});
