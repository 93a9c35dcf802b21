import { expect, onTestFinished, test } from "vitest";
import { startCluster, workload } from "../../test/support/cluster.ts";
import { planOf } from "../../test/support/plan.ts";
import { treeOf } from "../cli/workload-tree/tree.ts";
import { buildWorkloadsPage } from "../dashboard/server/pages/workloads.ts";
import { readerOf } from "../dashboard/server/reader.ts";
import { createCluster } from "../library/index.ts";
import { deployments } from "../model/generated/resources.ts";

test("plan, the tree, the dashboard and the library agree that a missing image leaves a Deployment stuck", async () => {
  const good = workload("Deployment", "web", { replicas: 1 });
  const broken = workload("Deployment", "web", { replicas: 1, image: "app:does-not-exist" });
  const reason = /Pod web-\S+ cannot pull the image app:does-not-exist\./.source;
  const says = (before) => expect.stringMatching(new RegExp(before + reason));

  expect((await planOf([good], [broken])).of("web")).toMatchObject({
    rollout: { outcome: "stuck" },
    findings: [{ message: says("^The rollout never ends. ") }],
  });

  const cluster = await startCluster();
  await cluster.apply(good);
  const deployment = await cluster.get(deployments, "web");
  expect(treeOf(deployment, readerOf(cluster))).toMatchObject({ state: "healthy", summary: "1/1 ready" });
  await cluster.apply(broken);
  expect(treeOf(deployment, readerOf(cluster))).toMatchObject({
    state: "stuck",
    summary: says("^Stuck, 1/1 available. "),
  });
  expect(buildWorkloadsPage(readerOf(cluster)).page.rows).toMatchObject([{ health: "stuck", why: says("^") }]);

  const library = await createCluster({ clock: "virtual" });
  onTestFinished(() => library.stop());
  await library.apply(good);
  await library.apply(broken);
  const waiting = library.waitFor("Deployment", "web", ({ status }) => status.replicas === 1, { timeout: "1s" });
  await expect(waiting).rejects.toMatchObject({ message: says("\nIts state was stuck. ") });
});
