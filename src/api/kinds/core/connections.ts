// Subresources that open a connection into a pod. A simulated one has nothing to connect to.

import type { Pod } from "../../../model/generated/types.ts";
import type { ProcessRequest, ScriptedExec, StreamRequest } from "../../../model/interfaces/node-gateway.ts";
import { containerStatusesOf } from "../../../model/kinds/pods.ts";
import { badRequest, forbidden, internalError } from "../../../model/meta/errors.ts";
import { flagIn } from "../../../model/meta/query.ts";
import type { Verb } from "../../../model/meta/resource.ts";
import type { ExecReply } from "../../../model/simulation/controls.ts";
import { findExecReply } from "../../../model/simulation/exec-replies.ts";
import type { Context } from "../../context.ts";
import type { Operation } from "../../kind.ts";
import { gatewayOf, targetContainer, targetPod } from "./pod/log.ts";

export const SIMULATION_ADVICE =
  "no container really runs, and its address is never dialled. For real containers, start the cluster with `wherry up --runtime cri`";

function operation(kind: string, verbs: readonly Verb[], handle: Operation["handle"]): Operation {
  return { type: "operation", verbs, responseKind: { group: "", version: "", kind }, handle };
}

function processRequest(type: "exec" | "attach", pod: Pod, query: URLSearchParams): StreamRequest {
  const container = targetContainer(pod, query.get("container"));
  const [stdin = false, stdout = false, stderr = false, tty = false] = ["stdin", "stdout", "stderr", "tty"].map(
    (name) => flagIn(query, name),
  );
  // A terminal has only one output.
  return { type, container, command: query.getAll("command"), stdin, stdout, stderr: stderr && !tty, tty };
}

function forwardRequest(query: URLSearchParams): StreamRequest {
  const ports = query.getAll("ports").flatMap((list) => list.split(","));
  const bad = ports.find((port) => !/^[1-9]\d*$/.test(port) || Number(port) > 65_535);
  if (bad !== undefined) throw badRequest(`${JSON.stringify(bad)} is not a port`);
  return { type: "portforward", ports: ports.map(Number) };
}

function requireStreams(request: StreamRequest): void {
  if (request.type === "portforward") return;
  if (!request.stdin && !request.stdout && !request.stderr)
    throw badRequest("you must specify at least 1 of stdin, stdout, stderr");
  if (request.type === "exec" && request.command.length === 0) throw badRequest("you must specify a command");
}

function scriptedExecOf(pod: Pod, request: ProcessRequest, replies: readonly ExecReply[]): ScriptedExec {
  requireStreams(request);
  const { container, command } = request;
  if (!containerStatusesOf(pod).some(({ name, state }) => name === container && state.running)) {
    throw internalError(`unable to upgrade connection: container not found (${JSON.stringify(container)})`);
  }
  const reply = findExecReply(replies, command);
  if (reply) return { request, reply };
  throw badRequest(
    `cannot exec into pod ${pod.metadata.name}: it is simulated, and has no reply for ${JSON.stringify(command.join(" "))}`,
  );
}

/** A WebSocket opens with a GET, but does no less than a POST does. */
function authorizeOpening({ request, authorizer, release }: Context): void {
  if (request.verb !== "get" || !release.isOn("AuthorizePodWebsocketUpgradeCreatePermission")) return;
  const { allowed, reason = "" } = authorizer.decide({ ...request, verb: "create" });
  if (!allowed) throw forbidden(request, request.name ?? "", reason);
}

function podConnection(type: StreamRequest["type"], kind: string, action: string): Operation {
  return operation(kind, ["create", "get"], async (_body, context) => {
    const { query = new URLSearchParams() } = context.request;
    authorizeOpening(context);
    const pod = targetPod(context);
    const request = type === "portforward" ? forwardRequest(query) : processRequest(type, pod, query);
    const { name } = pod.metadata;
    if (!pod.spec.nodeName) throw badRequest(`pod ${name} does not have a host assigned`);
    const { openStream, execRepliesOf } = gatewayOf(pod.spec.nodeName, context);
    if (request.type === "exec") {
      const replies = execRepliesOf?.(pod, request.container);
      if (replies) return { code: 101, body: null, target: scriptedExecOf(pod, request, replies) };
    }
    if (!openStream)
      throw badRequest(
        `cannot ${action} pod ${name}: its node ${pod.spec.nodeName} is simulated, so ${SIMULATION_ADVICE}`,
      );
    requireStreams(request);
    return { code: 101, body: null, target: { request, open: () => openStream(pod, request) } };
  });
}

export const podConnections = {
  attach: podConnection("attach", "PodAttachOptions", "attach to"),
  exec: podConnection("exec", "PodExecOptions", "exec into"),
  portforward: podConnection("portforward", "PodPortForwardOptions", "forward a port of"),
};
