import { networkPolicies } from "../../../model/generated/resources.ts";
import type { IPBlock, NetworkPolicy, NetworkPolicyPeer, NetworkPolicyPort } from "../../../model/generated/types.ts";
import { withDefaults } from "../../../model/schema/canonical.ts";
import { contains, parseRange } from "../../../model/values/addresses.ts";
import { ageColumn, nameColumn, selectorCell } from "../../columns.ts";
import { defineKind, specChanged } from "../../kind.ts";
import { rangeWarnings, validateRange } from "../../validation/addresses.ts";
import { protocols, validatePort } from "../../validation/formats.ts";
import { validateLabelSelector } from "../../validation/metadata.ts";
import type { Report } from "../../validation/report.ts";
import { filling } from "../defaults.ts";

function validatePorts({ protocol, port, endPort }: NetworkPolicyPort, at: Report): void {
  at.at("protocol").oneOf(protocol, protocols);
  if (typeof port === "number") {
    validatePort(port, at.at("port"));
    if (endPort !== undefined && endPort < port)
      at.at("endPort").invalid(endPort, "must be greater than or equal to `port`");
    validatePort(endPort, at.at("endPort"));
  } else {
    if (endPort !== undefined) at.at("endPort").invalid(endPort, "may only be specified with a numeric `port`");
    validatePort(port, at.at("port"));
  }
}

function validateBlock({ cidr, except }: IPBlock, at: Report): void {
  if (cidr) validateRange(cidr, at.at("cidr"));
  else at.at("cidr").required();
  const whole = parseRange(cidr);
  if (!whole) return;
  at.at("except").each(except, (text, at) => {
    const part = parseRange(text);
    validateRange(text, at);
    if (part && (!contains(whole, part) || part.prefixLength <= whole.prefixLength))
      at.invalid(text, "must be a strict subset of `cidr`");
  });
}

function validatePeer({ podSelector, namespaceSelector, ipBlock }: NetworkPolicyPeer, at: Report): void {
  validateLabelSelector(podSelector, at.at("podSelector"));
  validateLabelSelector(namespaceSelector, at.at("namespaceSelector"));
  if (ipBlock) validateBlock(ipBlock, at.at("ipBlock"));
  if (!podSelector && !namespaceSelector && !ipBlock) at.required("must specify a peer");
  if (ipBlock && (podSelector || namespaceSelector)) at.forbidden("may not specify both ipBlock and another peer");
}

function rulesOf({ spec: { ingress = [], egress = [] } }: NetworkPolicy) {
  return [
    ...ingress.map(({ ports, from }, index) => ({ path: `spec.ingress[${index}]`, ports, side: "from", peers: from })),
    ...egress.map(({ ports, to }, index) => ({ path: `spec.egress[${index}]`, ports, side: "to", peers: to })),
  ];
}

function* blockWarnings(policy: NetworkPolicy) {
  for (const { path, side, peers = [] } of rulesOf(policy)) {
    for (const [index, { ipBlock }] of peers.entries()) {
      const block = `${path}.${side}[${index}].ipBlock`;
      yield* rangeWarnings(ipBlock?.cidr ?? "", `${block}.cidr`);
      yield* (ipBlock?.except ?? []).flatMap((range, position) => rangeWarnings(range, `${block}.except[${position}]`));
    }
  }
}

export const networkPolicyKind = defineKind<NetworkPolicy>({
  resource: networkPolicies,
  defaults: {
    NetworkPolicyPort: filling({ protocol: "TCP" }),
    NetworkPolicySpec: (spec) => withDefaults(spec, { policyTypes: spec.egress ? ["Ingress", "Egress"] : ["Ingress"] }),
  },
  isNewGeneration: specChanged,
  validate(policy, at) {
    const { podSelector, policyTypes = [] } = policy.spec;
    validateLabelSelector(podSelector, at.at("spec.podSelector"));
    for (const { path, ports, side, peers } of rulesOf(policy)) {
      at.at(`${path}.ports`).each(ports, validatePorts);
      at.at(`${path}.${side}`).each(peers, validatePeer);
    }
    if (policyTypes.length > 2)
      at.at("spec.policyTypes").invalid(policyTypes, "may not specify more than two policyTypes");
    else at.at("spec.policyTypes").each(policyTypes, (type, at) => at.oneOf(type, ["Ingress", "Egress"]));
  },
  warnings: (next) => [...blockWarnings(next)],
  columns: [nameColumn, { name: "Pod-Selector", cell: ({ spec }) => selectorCell(spec.podSelector) }, ageColumn],
});
