// What a kubelet would answer through a node's `proxy` subresource. A node of Wherry's has no such API of its own.

import { pods } from "../../../model/generated/resources.ts";
import type { Node, Pod } from "../../../model/generated/types.ts";
import type { NodeGateway } from "../../../model/interfaces/node-gateway.ts";
import { isConditionTrue } from "../../../model/meta/conditions.ts";
import { StatusError } from "../../../model/meta/errors.ts";
import type { ResourceList } from "../../../model/meta/object.ts";
import type { Json } from "../../../model/values/json.ts";
import { nanosOf, unitsOf } from "../../../model/values/quantity.ts";
import { formatTime } from "../../../model/values/time.ts";
import type { Context } from "../../context.ts";
import type { Reply } from "../../request.ts";

const textReply = (code: number, text: string): Reply => ({ code, body: null, stream: [Buffer.from(text)] });

function summaryOf(node: Node, ownPods: readonly Pod[], gateway: NodeGateway, time: string) {
  const statsOf = (usages: readonly (ResourceList | undefined)[]) => ({
    cpu: { time, usageNanoCores: usages.reduce((sum, usage) => sum + Number(nanosOf(usage?.cpu)), 0) },
    memory: { time, workingSetBytes: usages.reduce((sum, usage) => sum + unitsOf(usage?.memory), 0) },
  });
  return {
    node: { nodeName: node.metadata.name, ...statsOf([gateway.nodeUsage?.()]) },
    pods: ownPods.map((pod) => {
      const { name, namespace, uid } = pod.metadata;
      const measured = pod.spec.containers.map(({ name }) => ({ name, usage: gateway.containerUsage?.(pod, name) }));
      return {
        podRef: { name, namespace, uid },
        startTime: pod.status.startTime,
        containers: measured.map(({ name, usage }) => ({ name, ...statsOf([usage]) })),
        ...statsOf(measured.map(({ usage }) => usage)),
      };
    }),
  };
}

export function kubeletPage(node: Node, gateway: NodeGateway, { request, storage, clock }: Context): Reply {
  const { name } = node.metadata;
  if (!isConditionTrue(node.status.conditions, "Ready"))
    throw new StatusError(503, "ServiceUnavailable", `error trying to reach service: node ${name} is not ready`);
  const ownPods = () => [...storage.list(pods)].filter(({ spec }) => spec.nodeName === name);
  switch (request.proxyPath?.replace(/\/$/, "")) {
    case "/healthz":
      return textReply(200, "ok");
    case "/pods":
      return { code: 200, body: { kind: "PodList", apiVersion: "v1", metadata: {}, items: ownPods() } as Json };
    case "/stats/summary": {
      const running = ownPods().filter(({ status }) => status.phase === "Running");
      return { code: 200, body: summaryOf(node, running, gateway, formatTime(clock.now())) as Json };
    }
    default:
      return textReply(404, "404 page not found\n");
  }
}
