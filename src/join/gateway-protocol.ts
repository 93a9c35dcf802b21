// How a server reaches a real node on another host: HTTPS, with a certificate on each side.
import type { LogRequest, StreamRequest } from "../model/interfaces/node-gateway.ts";
import type { ObjectName, ResourceList } from "../model/meta/object.ts";

/** The only certificate subject that a node's gateway accepts. */
export const GATEWAY_CALLER = { commonName: "kube-apiserver-kubelet-client", organization: "system:masters" };
export const CALL_HEADER = "wherry-call";
export const UPGRADE = "wherry-stream";

type PodReference = ObjectName & { readonly uid: string };
type OfPod<Request> = { readonly pod: PodReference; readonly request: Request };

/** The path is the call's name, and its parameters are JSON in a header. A failure is a `Status`. */
export interface GatewayCalls {
  /** Answers the log, as the client is to get it. */
  "/v2/log": OfPod<LogRequest>;
  /** An upgrade. The connection then leads to the runtime's streaming server, and `location` is the URL to ask it for. */
  "/v1/stream": OfPod<StreamRequest>;
  /** An upgrade. The connection then leads to that port of the pod, or else of the node. */
  "/v1/port": { readonly pod?: PodReference | undefined; readonly request: { readonly port: number } };
  "/v1/usage": object;
}

export interface NodeUsage {
  readonly node?: ResourceList | undefined;
  /** The usage of each container, keyed by `podUid/containerName`. */
  readonly containers: Readonly<Record<string, ResourceList | undefined>>;
}
