// The `proxy` subresources: which port of which pod or node a request leads to. Only a real one is ever dialled.

import { endpoints, nodes, pods, services } from "../../../model/generated/resources.ts";
import type { Pod } from "../../../model/generated/types.ts";
import type { ProxyTarget } from "../../../model/interfaces/node-gateway.ts";
import { badRequest, notFound, StatusError } from "../../../model/meta/errors.ts";
import type { KubeObject } from "../../../model/meta/object.ts";
import type { Resource } from "../../../model/meta/resource.ts";
import type { Context } from "../../context.ts";
import type { Operation } from "../../kind.ts";
import type { Reply } from "../../request.ts";
import { SIMULATION_ADVICE } from "./connections.ts";
import { kubeletPage } from "./kubelet-pages.ts";
import { gatewayOf } from "./pod/log.ts";

/** What the name in the path says: `NAME`, `NAME:PORT` or `SCHEME:NAME:PORT`. */
interface Destination {
  readonly scheme: string;
  readonly name: string;
  readonly port: string;
}

const unavailable = (message: string) => new StatusError(503, "ServiceUnavailable", message);

function destinationOf(text: string): Destination | undefined {
  const parts = text.split(":");
  const [scheme = "", name = "", port = ""] = parts.length === 3 ? parts : ["", ...parts];
  return parts.length <= 3 && name && ["", "http", "https"].includes(scheme) ? { scheme, name, port } : undefined;
}

function proxyOf<T extends KubeObject>(
  resource: Resource<T>,
  locate: (object: T, destination: Destination, context: Context) => Reply,
): Operation {
  return {
    type: "operation",
    verbs: ["create", "delete", "get", "patch", "update"],
    responseKind: { group: "", version: "", kind: `${resource.kind}ProxyOptions` },
    async handle(_body, context) {
      const { namespace, name = "" } = context.request;
      const destination = destinationOf(name);
      if (!destination) throw badRequest(`invalid ${resource.singular} request ${JSON.stringify(name)}`);
      const object = context.storage.get(resource, { namespace, name: destination.name });
      if (!object) throw notFound(resource, destination.name);
      return locate(object, destination, context);
    },
  };
}

function through(nodeName: string, { scheme, name, port }: Destination, context: Context, pod?: Pod): Reply {
  const { connect } = gatewayOf(nodeName, context);
  if (!connect) throw badRequest(`cannot proxy to ${name}: node ${nodeName} is simulated, so ${SIMULATION_ADVICE}`);
  if (!/^\d+$/.test(port) || Number(port) > 65_535)
    throw unavailable(`error trying to reach service: dial tcp: lookup tcp/${port}: unknown port`);
  const proxy: ProxyTarget = {
    isTls: scheme === "https",
    address: `${pod?.status.podIP ?? nodeName}:${port}`,
    open: () => connect(Number(port), pod),
  };
  return { code: 200, body: null, proxy };
}

export const podProxy = proxyOf(pods, (pod, destination, context) => {
  if (!pod.status.podIP) throw badRequest("address not allowed");
  const firstPort = pod.spec.containers.flatMap(({ ports = [] }) => ports)[0]?.containerPort;
  const port = destination.port || String(firstPort ?? (destination.scheme === "https" ? 443 : 80));
  return through(pod.spec.nodeName ?? "", { ...destination, port }, context, pod);
});

export const serviceProxy = proxyOf(services, ({ metadata, spec }, destination, context) => {
  const { storage, random, request } = context;
  let portName = destination.port;
  if (/^\d+$/.test(portName)) {
    const numbered = spec.ports?.find(({ port }) => port === Number(portName));
    if (!numbered) throw unavailable(`no service port ${portName} found for service "${metadata.name}"`);
    portName = numbered.name ?? "";
  }
  const listed = storage.get(endpoints, metadata);
  if (!listed) throw notFound(services, metadata.name);
  // An address counts only if it is that of the pod which it names, so Endpoints cannot lead the server elsewhere.
  const backends = (listed.subsets ?? []).flatMap(({ addresses = [], ports }) => {
    const port = ports?.find(({ name = "" }) => name === portName)?.port;
    return addresses.flatMap(({ ip, targetRef }) => {
      const pod = storage.get(pods, { namespace: metadata.namespace, name: targetRef?.name ?? "" });
      return port && pod?.status.podIP === ip ? { pod, port: String(port) } : [];
    });
  });
  const chosen = backends[random.below(backends.length || 1)];
  const shownName = listed.subsets?.length ? request.name : metadata.name;
  if (!chosen) throw unavailable(`no endpoints available for service "${shownName}"`);
  return through(chosen.pod.spec.nodeName ?? "", { ...destination, port: chosen.port }, context, chosen.pod);
});

export const nodeProxy = proxyOf(nodes, (node, destination, context) => {
  const { name } = node.metadata;
  const kubeletPort = node.status.daemonEndpoints?.kubeletEndpoint?.Port || 10_250;
  const gateway = gatewayOf(name, context);
  const isForKubelet = gateway.connect && Number(destination.port || kubeletPort) === kubeletPort;
  return isForKubelet ? kubeletPage(node, gateway, context) : through(name, destination, context);
});
