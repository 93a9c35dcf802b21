// Each write of a controller or a node agent says why it was made, for which object, and after which other write.

import { expect, test, vi } from "vitest";
import { pod, startCluster, workload } from "../../test/support/cluster.ts";
import { deployments, nodes } from "../model/generated/resources.ts";
import { revisionOf } from "../model/meta/object.ts";

/** Starts a cluster. `writes` describes each request with a cause that its components have made since. */
async function startTraced() {
  const cluster = await startCluster();
  const handle = vi.spyOn(cluster.api, "handle");
  const describe = ({ verb, plural, subresource, cause }) => {
    const trigger = cluster.history().find(({ object }) => revisionOf(object) === cause?.trigger);
    return {
      write: `${verb} ${plural}${subresource ? `/${subresource}` : ""}`,
      reason: cause?.reason,
      subject: cause?.subject && `${cause.subject.resource.id} ${cause.subject.name}`,
      trigger: trigger && `${trigger.verb} ${trigger.kind}`,
    };
  };
  const writes = () =>
    handle.mock.calls
      .map(([request]) => request)
      .filter(({ cause }) => cause)
      .map(describe);
  return { cluster, writes };
}

test("a rollout is explained from the Deployment to the running pod", async () => {
  const { cluster, writes } = await startTraced();
  await cluster.apply(workload("Deployment", "web"));
  await cluster.apply(workload("Deployment", "web", { image: "app:2" }));
  const set = expect.stringMatching(/^replicasets.apps web-\w+$/);
  const member = expect.stringMatching(/^pods web-/);
  for (const [write, reason, subject, trigger] of [
    ["create replicasets", "the Deployment has no ReplicaSet yet", "deployments.apps web", "create Deployment"],
    ["create replicasets", "the pod template changed", "deployments.apps web", "update Deployment"],
    ["create pods", "ReplicaSet has 0 of 1 pod", set, "create ReplicaSet"],
    ["create pods/binding", expect.stringMatching(/^node node-\d is the best fit/), member, "create Pod"],
    ["update pods/status", "every container is running and ready", member, "update Pod"],
    ["update replicasets/status", "ReplicaSet has 1 of 1 pod ready", set, "update Pod"],
    [
      "update replicasets",
      "rolling update: 1 new pod is available, so 1 old pod can go",
      "deployments.apps web",
      "update ReplicaSet",
    ],
    ["delete pods", "ReplicaSet has 1 pod and wants 0", set, "update ReplicaSet"],
    ["delete pods", "the pod is being deleted, and none of its containers is running", member, "update Pod"],
  ]) {
    expect(writes()).toContainEqual({ write, reason, subject, trigger });
  }
});

test("the garbage collector names the owner that has gone", async () => {
  const { cluster, writes } = await startTraced();
  await cluster.apply(workload("Deployment", "web"));
  await cluster.delete(deployments, "web");
  expect(writes()).toContainEqual({
    write: "delete replicasets",
    reason: "its owner, Deployment web, no longer exists",
    subject: "deployments.apps web",
    trigger: "delete Deployment",
  });
});

test("the scheduler says why no node fits, and which write made one fit", async () => {
  const { cluster, writes } = await startTraced();
  await cluster.apply(pod("picky", { nodeSelector: { disk: "ssd" } }));
  await cluster.patch(nodes, "node-1", { metadata: { labels: { disk: "ssd" } } });
  expect(writes().slice(0, 2)).toEqual([
    {
      write: "update pods/status",
      reason: expect.stringMatching(/^0\/3 nodes are available: 3 node/),
      subject: "pods picky",
      trigger: "create Pod",
    },
    {
      write: "create pods/binding",
      reason: "node node-1 is the best fit for the pod",
      subject: "pods picky",
      trigger: "update Node",
    },
  ]);
});
