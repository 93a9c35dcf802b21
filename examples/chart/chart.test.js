// Needs `helm` on the path.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { createCluster } from "wherry";

const chart = fileURLToPath(new URL("shop", import.meta.url));

async function installed(t, behaviors) {
  const folder = mkdtempSync(join(tmpdir(), "chart-test-"));
  const cluster = await createCluster({ clock: "virtual", realistic: true, behaviors });
  t.after(() => cluster.stop().then(() => rmSync(folder, { recursive: true })));
  const file = join(folder, "kubeconfig");
  await cluster.listen({ file });
  // The cluster runs in this process, so a synchronous call would leave Helm with nobody to talk to.
  const helm = (...args) => promisify(execFile)("helm", [...args, "--kubeconfig", file]);
  await helm("install", "shop", chart);
  await cluster.clock.advance("1m");
  return { cluster, helm };
}

test("a new greeting replaces every pod, with all four serving throughout", async (t) => {
  const { cluster, helm } = await installed(t, [{ container: "shop", readyAfter: "20s" }]);
  const before = cluster.history({ kind: "Deployment" }).length;

  await helm("upgrade", "shop", chart, "--set", "greeting=Hello");
  await cluster.clock.advance("5m");

  assert.equal(cluster.history({ kind: "Pod", verb: "delete" }).length, 4);
  const available = cluster.history({ kind: "Deployment" }).map(({ object }) => object.status.availableReplicas);
  assert.equal(Math.min(...available.slice(before)), 4);
});

test("a migration that fails stops the upgrade before any pod is touched", async (t) => {
  const { cluster, helm } = await installed(t, [{ container: "migration", exitCode: 1 }]);

  await assert.rejects(helm("upgrade", "shop", chart, "--set", "image=shop:2"), /pre-upgrade hooks failed/);

  const { spec } = await cluster.get("Deployment", "shop");
  assert.equal(spec.template.spec.containers[0].image, "shop:1");
});
