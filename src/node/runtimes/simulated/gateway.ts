import { byNode } from "../../../informers/indexes.ts";
import type { Informers } from "../../../informers/view.ts";
import { pods } from "../../../model/generated/resources.ts";
import type { Container, Pod } from "../../../model/generated/types.ts";
import type { NodeGateway } from "../../../model/interfaces/node-gateway.ts";
import { addResources } from "../../../model/kinds/pod-resources.ts";
import type { ResourceList } from "../../../model/meta/object.ts";
import { annotatedSettings } from "../../../model/simulation/annotations.ts";
import type { Behaviors } from "../../../model/simulation/behaviors.ts";
import { membersOf } from "../../lifecycle.ts";
import { simulatedLog } from "./logs.ts";

const idle: ResourceList = { cpu: "0", memory: "0" };

/** The logs and usage of a simulated node's containers, as their behaviours state them. */
export function simulatedGateway(
  { informers, behaviors }: { readonly informers: Informers; readonly behaviors: Behaviors },
  nodeName = "",
): NodeGateway {
  const containerOf = (pod: Pod, name: string) =>
    membersOf(pod.spec).find(({ container }) => container.name === name)?.container;

  function usageOf(pod: Pod, container: Container | undefined): ResourceList {
    if (!container) return idle;
    const settings = behaviors.of(pod, container);
    const annotated = annotatedSettings(pod);
    // An annotation states the usage of the whole pod, so the pod's first container reports all of it.
    const amount = (name: "cpu" | "memory") =>
      annotated[name] && container !== pod.spec.containers[0] ? "0" : (settings[name] ?? "0");
    return { cpu: amount("cpu"), memory: amount("memory") };
  }

  return {
    async readLog(pod, request, signal) {
      const container = containerOf(pod, request.container);
      return simulatedLog(informers, pod, request, signal, container && behaviors.of(pod, container).logs);
    },
    execRepliesOf(pod, name) {
      const container = containerOf(pod, name);
      return container && behaviors.of(pod, container).exec;
    },
    containerUsage: (pod, name) => usageOf(pod, containerOf(pod, name)),
    nodeUsage: () =>
      informers
        .lookup(pods, byNode, nodeName)
        .filter(({ status }) => status.phase === "Running")
        .flatMap((pod) => pod.spec.containers.map((container) => usageOf(pod, container)))
        .reduce((sum, usage) => addResources(sum, usage), idle),
  };
}
