// What a node may ask for because it is that node. Its writes are narrowed further at admission.

import { clusterRoles, persistentVolumeClaims, persistentVolumes, pods } from "../../model/generated/resources.ts";
import type { Pod } from "../../model/generated/types.ts";
import { claimsOf, configMapsOf, secretsOf } from "../../model/kinds/pod-references.ts";
import { selectedValue } from "../../model/meta/field-selector.ts";
import type { Release } from "../../model/release/release.ts";
import type { AccessDecision } from "../../model/telemetry/request-record.ts";
import type { Storage } from "../storage.ts";
import type { ResourceAccess } from "./access.ts";
import { ruleAllows } from "./rules.ts";

const reading = ["get", "list", "watch"];
const changing = ["update", "patch"];
/**
 * The role `system:node` grants all of these, but a node should have only its own. Wherry's agent needs none of them.
 */
const withheld = ["csinodes", "resourceclaims", "resourceslices", "volumeattachments"];

const granted: AccessDecision = { allowed: true };
const refused = (reason?: string): AccessDecision => ({ allowed: false, reason });

export function decideNodeAccess(
  storage: Storage,
  nodeName: string,
  access: ResourceAccess,
  release: Release,
): AccessDecision {
  const { verb, group, plural, subresource, namespace, name, fieldSelector } = access;
  if (!nodeName) return refused(`unknown node for user "${access.user.username}"`);

  function ifUsed(namesIn: (pod: Pod) => readonly (string | undefined)[], podNamespace = namespace): AccessDecision {
    if (!name) return refused("No Object name found");
    for (const pod of podNamespace ? storage.list(pods, podNamespace) : []) {
      if (pod.spec.nodeName === nodeName && namesIn(pod).includes(name)) return granted;
    }
    return refused(`no relationship found between node '${nodeName}' and this object`);
  }
  const unlessGet = () =>
    verb !== "get"
      ? refused("can only get individual resources of this type")
      : subresource && refused("cannot get subresource");
  const accountsOf = ({ spec }: Pod) => [spec.serviceAccountName];

  switch (group ? `${plural}.${group}` : plural) {
    case "secrets":
    case "configmaps":
      if (!reading.includes(verb)) return refused("can only read resources of this type");
      if (!namespace) return refused("can only read namespaced object of this type");
      return ifUsed(plural === "secrets" ? secretsOf : configMapsOf);
    case "persistentvolumeclaims":
      if (subresource !== "status") return unlessGet() || ifUsed(claimsOf);
      return changing.includes(verb) ? ifUsed(claimsOf) : refused("can only get/update/patch this type");
    case "persistentvolumes": {
      const claimedIn = storage.get(persistentVolumes, { name: name ?? "" })?.spec.claimRef?.namespace;
      const volumesOf = (pod: Pod) =>
        claimsOf(pod).map(
          (claim) => storage.get(persistentVolumeClaims, { namespace: claimedIn, name: claim })?.spec.volumeName,
        );
      return unlessGet() || ifUsed(volumesOf, claimedIn);
    }
    case "serviceaccounts":
      if (verb === "get" && !subresource && release.minor >= 33) {
        const mayGet = release.isOn("KubeletServiceAccountTokenForCredentialProviders");
        return mayGet ? ifUsed(accountsOf) : refused("not allowed to get service accounts");
      }
      if (verb !== "create" || !name) return refused("can only create tokens for individual service accounts");
      return subresource === "token"
        ? ifUsed(accountsOf)
        : refused("can only create token subresource of serviceaccount");
    case "leases.coordination.k8s.io":
      if (!["get", "create", "delete", ...changing].includes(verb)) {
        return refused("can only get, create, update, patch, or delete a node lease");
      }
      if (namespace !== "kube-node-lease")
        return refused('can only access leases in the "kube-node-lease" system namespace');
      if (verb === "create" || name === nodeName) return granted;
      return refused("can only access node lease with the same name as the requesting node");
    case "nodes":
      if (subresource || !reading.includes(verb)) break;
      if (name === nodeName) return granted;
      return refused(`node '${nodeName}' cannot read ${name ? `'${name}'` : "all nodes"}, only its own Node object`);
    case "pods":
      if (subresource || !reading.includes(verb)) break;
      if (verb !== "get" && selectedValue(fieldSelector, "spec.nodeName") === nodeName) return granted;
      if (name) return ifUsed(({ metadata }) => [metadata.name]);
      return refused("can only list/watch pods with spec.nodeName field selector");
  }
  const rules = withheld.includes(plural) ? [] : storage.get(clusterRoles, { name: "system:node" })?.rules;
  return rules?.some((rule) => ruleAllows(rule, access)) ? granted : refused();
}
