// Subresources that open a connection into a pod or a node. A simulated one has nothing to connect to.
import { badRequest, notFound } from "../../../model/errors.ts";
import type { Resource, Verb } from "../../../model/resource.ts";
import type { Operation } from "../../kind.ts";
import { targetContainer, targetPod } from "./pod/log.ts";

const advice =
  "no container really runs, and its address is never dialled. Real containers need a cluster with a container runtime";

function operation(kind: string, verbs: readonly Verb[], handle: Operation["handle"]): Operation {
  return { type: "operation", verbs, responseKind: { group: "", version: "", kind }, handle };
}

function podConnection(kind: string, action: string): Operation {
  return operation(kind, ["create", "get"], async (_body, context) => {
    const pod = targetPod(context);
    if (kind !== "PodPortForwardOptions") targetContainer(pod, context.request.query?.get("container"));
    const { name } = pod.metadata;
    if (!pod.spec.nodeName) throw badRequest(`pod ${name} does not have a host assigned`);
    throw badRequest(`cannot ${action} pod ${name}: its node ${pod.spec.nodeName} is simulated, so ${advice}`);
  });
}

export const podConnections = {
  attach: podConnection("PodAttachOptions", "attach to"),
  exec: podConnection("PodExecOptions", "exec into"),
  portforward: podConnection("PodPortForwardOptions", "forward a port of"),
};

export function proxyTo(resource: Resource): Operation {
  return operation(
    `${resource.kind}ProxyOptions`,
    ["create", "delete", "get", "patch", "update"],
    async (_body, { request, storage }) => {
      // The target is written `name`, `name:port` or `scheme:name:port`.
      const parts = (request.name ?? "").split(":");
      const name = parts[parts.length === 3 ? 1 : 0] ?? "";
      if (!storage.get(resource, { namespace: request.namespace, name })) throw notFound(resource, name);
      throw badRequest(`cannot proxy to ${resource.singular} ${name}: the nodes are simulated, so ${advice}`);
    },
  );
}
