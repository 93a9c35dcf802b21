// Confines a node's writes to its own Node, Lease and pods.

import { certificateSigningRequests, leases, nodes, pods, serviceAccounts } from "../../model/generated/resources.ts";
import type { CertificateSigningRequest, Node, Pod, TokenRequest } from "../../model/generated/types.ts";
import { NODE_SIGNER, NODE_USER_PREFIX } from "../../model/kinds/joining.ts";
import { audiencesOf } from "../../model/kinds/pod-references.ts";
import { notFound } from "../../model/meta/errors.ts";
import type { Release } from "../../model/release/release.ts";
import { deepEqual, own } from "../../model/values/json.ts";
import { x509 } from "../kinds/certificates/x509.ts";
import type { Storage } from "../storage.ts";
import { type Admission, refusal } from "./plugin.ts";

/** Checks a node's write to one resource. Returns the reason to refuse it, or undefined to allow it. */
type Restriction = (admission: Admission, nodeName: string, storage: Storage, release: Release) => string | undefined;

const ownLabels =
  /^((beta\.)?kubernetes\.io\/(arch|os)|kubernetes\.io\/hostname|beta\.kubernetes\.io\/instance-type|(topology|failure-domain\.beta)\.kubernetes\.io\/(zone|region)|(.*\.)?(node|kubelet)\.kubernetes\.io\/.*)$/;
/** A node may not set these labels, because users rely on them to keep pods off a node. */
const isReserved = (label: string) => /^(.*\.)?(kubernetes|k8s)\.io\//.test(label) && !ownLabels.test(label);

const restrictNodeWrite: Restriction = ({ name, object, previous }, nodeName) => {
  const who = `node "${nodeName}" is not allowed to`;
  if (name !== nodeName) return `${who} modify node "${name}"`;
  const next = object as Node | undefined;
  const before = previous as Node | undefined;
  if (!next) return undefined;
  if (before && !deepEqual(next.spec.taints, before.spec.taints)) return `${who} modify taints`;
  if (before && !deepEqual(next.metadata.ownerReferences, before.metadata.ownerReferences)) {
    return `${who} modify ownerReferences`;
  }
  const labels = next.metadata.labels;
  const labelsBefore = before?.metadata.labels;
  const changed = Object.keys({ ...labels, ...labelsBefore })
    .filter((label) => isReserved(label) && own(labels, label) !== own(labelsBefore, label))
    .sort()
    .join(", ");
  if (!changed) return undefined;
  return before ? `is not allowed to modify labels: ${changed}` : `${who} set the following labels: ${changed}`;
};

const restrictPodWrite: Restriction = (
  { operation, subresource, namespace, name, object, previous },
  nodeName,
  storage,
) => {
  const who = `node "${nodeName}"`;
  if (operation === "CREATE" && !subresource) {
    return object?.metadata.annotations?.["kubernetes.io/config.mirror"] === undefined
      ? `pod does not have "kubernetes.io/config.mirror" annotation, ${who} can only create mirror pods`
      : `${who} cannot create mirror pods, since Wherry has no static pods`;
  }
  const pod = (previous as Pod | undefined) ?? storage.get(pods, { namespace, name });
  if (!pod) throw notFound(pods, name);
  const unlessOwn = (action: string) =>
    pod.spec.nodeName === nodeName ? undefined : `${who} can only ${action} with spec.nodeName set to itself`;
  if (operation === "DELETE") return unlessOwn("delete pods");
  if (subresource === "eviction") return unlessOwn("evict pods")?.replaceAll('"', "");
  if (subresource !== "status")
    return subresource ? `unexpected pod subresource "${subresource}"` : `unexpected operation "${operation}"`;
  const foreign = unlessOwn("update pod status for pods");
  if (foreign || deepEqual(object?.metadata.labels, pod.metadata.labels)) return foreign;
  return `${who} cannot update labels through pod status`;
};

const restrictTokenRequest: Restriction = ({ subresource, namespace, object }, nodeName, storage, release) => {
  if (subresource !== "token") return undefined;
  const { boundObjectRef: bound, audiences } = (object as unknown as TokenRequest).spec;
  if (bound?.apiVersion !== "v1" || bound.kind !== "Pod" || !bound.name)
    return "node requested token not bound to a pod";
  if (!bound.uid) return "node requested token with a pod binding without a uid";
  const pod = storage.get(pods, { namespace, name: bound.name });
  if (!pod) throw notFound(pods, bound.name);
  if (pod.spec.nodeName !== nodeName) return "node requested token bound to a pod scheduled on a different node";
  const foreign = (audiences?.length ? audiences : [""]).find((audience) => !audiencesOf(pod).includes(audience));
  if (foreign === undefined || !release.isOn("ServiceAccountNodeAudienceRestriction")) return undefined;
  if (release.minor >= 37)
    return `${NODE_USER_PREFIX}${nodeName} is not authorized to request tokens for audience "${foreign}"`;
  return `audience "${foreign}" not found in pod spec volume, ${NODE_USER_PREFIX}${nodeName} is not authorized to request tokens for this audience`;
};

const restrictLeaseWrite: Restriction = ({ name, namespace }, nodeName) => {
  if (namespace !== "kube-node-lease") return 'can only access leases in the "kube-node-lease" system namespace';
  return name === nodeName ? undefined : "can only access node lease with the same name as the requesting node";
};

const restrictSigningRequest: Restriction = ({ operation, object }, nodeName) => {
  const spec = operation === "CREATE" ? (object as CertificateSigningRequest).spec : undefined;
  if (spec?.signerName !== NODE_SIGNER && spec?.signerName !== "kubernetes.io/kubelet-serving") return undefined;
  const username = NODE_USER_PREFIX + nodeName;
  // The kind's `load` hook has run before admission does.
  const isOwn = x509.loaded.readSigningRequest(spec.request).commonName === username;
  return isOwn ? undefined : `can only create a node CSR with CN=${username}`;
};

const restrictions = new Map([
  [nodes.id, restrictNodeWrite],
  [pods.id, restrictPodWrite],
  [serviceAccounts.id, restrictTokenRequest],
  [leases.id, restrictLeaseWrite],
  [certificateSigningRequests.id, restrictSigningRequest],
]);

export function restrictNode(admission: Admission, nodeName: string, storage: Storage, release: Release): void {
  const reason = restrictions.get(admission.resource.id)?.(admission, nodeName, storage, release);
  if (reason) throw refusal(admission, reason);
}
