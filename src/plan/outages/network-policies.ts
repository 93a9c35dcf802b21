// Whether NetworkPolicies let one pod connect to another. What cannot be known, such as a pod's address, lets it through.

import { namespaces, networkPolicies } from "../../model/generated/resources.ts";
import type {
  LabelSelector,
  NetworkPolicy,
  NetworkPolicyPeer,
  NetworkPolicyPort,
} from "../../model/generated/types.ts";
import { matchesSelector } from "../../model/meta/label-selector.ts";
import type { SandboxState } from "../sandbox/state.ts";

export interface PolicyPod {
  readonly namespace: string | undefined;
  /** Undefined if they are not known. */
  readonly labels: Readonly<Record<string, string>> | undefined;
}

export interface PolicyPort {
  readonly protocol: string;
  readonly number: number | undefined;
  readonly name: string | undefined;
}

const NAME_LABEL = "kubernetes.io/metadata.name";

function coversPort(allowed: readonly NetworkPolicyPort[] = [], { protocol, number, name }: PolicyPort): boolean {
  const covers = ({ port, endPort }: NetworkPolicyPort) =>
    typeof port === "number"
      ? number !== undefined && port <= number && number <= (endPort ?? port)
      : port === undefined || port === name;
  return allowed.length === 0 || allowed.some((each) => (each.protocol ?? "TCP") === protocol && covers(each));
}

export class NetworkPolicies {
  readonly #state: SandboxState;
  readonly #unknownNamespaces: readonly string[];

  /** `unknownNamespaces` are those whose labels the plan does not know. */
  constructor(state: SandboxState, unknownNamespaces: readonly string[]) {
    this.#state = state;
    this.#unknownNamespaces = unknownNamespaces;
  }

  /** The policies that isolate a pod in one direction, if none of them allows the connection. Otherwise none. */
  refusing(direction: "Ingress" | "Egress", pod: PolicyPod, peer: PolicyPod, port: PolicyPort): NetworkPolicy[] {
    const isolating = this.#state
      .inNamespace(networkPolicies, pod.namespace)
      .filter(
        ({ spec }) => spec.policyTypes?.includes(direction) && matchesSelector(pod.labels, spec.podSelector ?? {}),
      );
    const rulesOf = ({ spec: { ingress = [], egress = [] } }: NetworkPolicy) =>
      direction === "Ingress"
        ? ingress.map(({ from, ports }) => ({ peers: from, ports }))
        : egress.map(({ to, ports }) => ({ peers: to, ports }));
    const isAllowed = isolating
      .flatMap(rulesOf)
      .some(
        ({ peers = [], ports }) =>
          coversPort(ports, port) && (peers.length === 0 || peers.some((each) => this.#coversPeer(each, pod, peer))),
      );
    return isAllowed ? [] : isolating;
  }

  #coversPeer(
    { ipBlock, namespaceSelector, podSelector = {} }: NetworkPolicyPeer,
    owner: PolicyPod,
    peer: PolicyPod,
  ): boolean {
    if (ipBlock) return true;
    const isInNamespace = namespaceSelector
      ? this.#selects(namespaceSelector, peer.namespace ?? "")
      : owner.namespace === peer.namespace;
    return isInNamespace && (peer.labels === undefined || matchesSelector(peer.labels, podSelector));
  }

  #selects(selector: LabelSelector, name: string): boolean {
    const keys = [
      ...Object.keys(selector.matchLabels ?? {}),
      ...(selector.matchExpressions ?? []).map(({ key }) => key),
    ];
    if (this.#unknownNamespaces.includes(name) && keys.some((key) => key !== NAME_LABEL)) return true;
    return matchesSelector(this.#state.get(namespaces, { name })?.metadata.labels, selector);
  }
}
