import { nodes, pods } from "../../../../model/generated/resources.ts";
import type { Pod } from "../../../../model/generated/types.ts";
import type { Log, NodeGateway } from "../../../../model/interfaces/node-gateway.ts";
import { containerStatusesOf } from "../../../../model/kinds/pods.ts";
import { badRequest, invalid, notFound, StatusError } from "../../../../model/meta/errors.ts";
import { flagIn, integerIn } from "../../../../model/meta/query.ts";
import { canonicalTime, timeOf } from "../../../../model/values/time.ts";
import type { Context } from "../../../context.ts";
import type { Operation } from "../../../kind.ts";
import { Report } from "../../../validation/report.ts";

export function targetPod({ request: { namespace, name = "" }, storage }: Context): Pod {
  const pod = storage.get(pods, { namespace, name });
  if (!pod) throw notFound(pods, name);
  return pod;
}

export function gatewayOf(nodeName: string, context: Context): NodeGateway {
  const node = context.storage.get(nodes, { name: nodeName });
  // Upstream reports a node that does not exist as a pod of that name.
  if (!node) throw notFound(pods, nodeName);
  if (context.settings.simulatesNodes || context.settings.joinableByNodes) return context.nodes(nodeName);
  const problem = node.status.addresses
    ? `node ${nodeName} has no kubelet: connection refused`
    : "no preferred addresses found; known addresses: []";
  throw new StatusError(500, "", problem);
}

export function targetContainer({ metadata, spec }: Pod, requested: string | null | undefined): string {
  const names = [...(spec.initContainers ?? []), ...spec.containers, ...(spec.ephemeralContainers ?? [])].map(
    ({ name }) => name,
  );
  if (requested && !names.includes(requested))
    throw badRequest(`container ${requested} is not valid for pod ${metadata.name}`);
  const [only, other] = spec.containers;
  const chosen = requested || (other ? undefined : only?.name);
  if (chosen) return chosen;
  throw badRequest(`a container name must be specified for pod ${metadata.name}, choose one of: [${names.join(" ")}]`);
}

function optionsOf(query: URLSearchParams, name: string, nowMs: number) {
  const [tailLines, limitBytes, sinceSeconds] = ["tailLines", "limitBytes", "sinceSeconds"].map((key) =>
    integerIn(query, key),
  );
  const sinceTime = query.get("sinceTime");
  if (sinceTime && !canonicalTime(sinceTime, "time"))
    throw badRequest(`sinceTime is not an RFC 3339 time: ${JSON.stringify(sinceTime)}`);
  const report = new Report();
  report.at("tailLines").nonNegative(tailLines);
  if (limitBytes !== undefined && limitBytes < 1) report.at("limitBytes").invalid(limitBytes, "must be greater than 0");
  if (sinceSeconds !== undefined && sinceTime)
    report.forbidden("at most one of `sinceTime` or `sinceSeconds` may be specified");
  else if (sinceSeconds !== undefined && sinceSeconds < 1)
    report.at("sinceSeconds").invalid(sinceSeconds, "must be greater than 0");
  if (report.causes.length > 0) throw invalid({ group: "", kind: "PodLogOptions" }, name, report.causes);
  return { tailLines, limitBytes, sinceMs: sinceSeconds ? nowMs - sinceSeconds * 1000 : timeOf(sinceTime) };
}

/** Refuses as the kubelet does when the container has no run to show. */
function requireRun(pod: Pod, container: string, previous: boolean): void {
  const found = containerStatusesOf(pod).find(({ name }) => name === container);
  const subject = `container "${container}" in pod "${pod.metadata.name}"`;
  if (!found) throw badRequest(`${subject} is not available`);
  if (previous && !found.lastState.terminated) throw badRequest(`previous terminated ${subject} not found`);
  const reason = found.lastState.terminated ? undefined : found.state.waiting?.reason;
  const pulling = { ErrImagePull: "image can't be pulled", ImagePullBackOff: "trying and failing to pull image" };
  if (reason) throw badRequest(`${subject} is waiting to start: ${pulling[reason as keyof typeof pulling] ?? reason}`);
}

async function* limited(log: Log, bytesMax: number): Log {
  let left = bytesMax;
  for await (const chunk of log) {
    const bytes = chunk.subarray(0, left);
    left -= bytes.length;
    yield bytes;
    if (left === 0) return;
  }
}

export const podLog: Operation = {
  type: "operation",
  verbs: ["get"],
  responseKind: { group: "", version: "", kind: "Pod" },
  async handle(_body, context) {
    const { query = new URLSearchParams(), signal, name = "" } = context.request;
    const { tailLines, limitBytes, sinceMs } = optionsOf(query, name, context.clock.now());
    const pod = targetPod(context);
    const container = targetContainer(pod, query.get("container"));
    if (!pod.spec.nodeName) return { code: 204, body: null, stream: [] };
    const gateway = gatewayOf(pod.spec.nodeName, context);
    const previous = flagIn(query, "previous") ?? false;
    requireRun(pod, container, previous);
    const timestamps = flagIn(query, "timestamps") ?? false;
    // A caller without a signal could never stop following.
    const follow = signal !== undefined && (flagIn(query, "follow") ?? false);
    const request = { container, previous, tailLines, sinceMs, timestamps, follow };
    const log = await gateway.readLog(pod, request, signal ?? new AbortController().signal);
    return { code: 200, body: null, stream: limitBytes ? limited(log, limitBytes) : log };
  },
};
