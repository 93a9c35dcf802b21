import { randomInt } from "node:crypto";
import { clusterRoleBindings, clusterRoles, roleBindings, roles, secrets } from "../model/generated/resources.ts";
import type { Client } from "../model/interfaces/client.ts";
import { BOOTSTRAP_TOKEN_TYPE, bootstrapSecretName, NODES_GROUP, serverList } from "../model/kinds/joining.ts";
import { ignoring } from "../model/meta/errors.ts";
import type { ObjectName } from "../model/meta/object.ts";
import type { Resource } from "../model/meta/resource.ts";
import type { JsonObject } from "../model/values/json.ts";
import { formatTime } from "../model/values/time.ts";

const JOINING_GROUP = "system:bootstrappers:wherry";
const ALPHABET = "abcdefghijklmnopqrstuvwxyz0123456789";
const REQUEST_ROLE = "system:certificates.k8s.io:certificatesigningrequests";

const randomText = (length: number) => Array.from({ length }, () => ALPHABET[randomInt(ALPHABET.length)]).join("");

/**
 * Grants nodes what kubeadm would, and what kube-proxy, CoreDNS and a network plugin need, since the agent does their
 * jobs.
 */
async function grantRights(client: Client): Promise<void> {
  const apply = (resource: Resource, name: ObjectName, rest: JsonObject) => {
    const body = { apiVersion: resource.apiVersion, kind: resource.kind, metadata: { ...name }, ...rest };
    return client.patch(resource, name, { type: "apply", body }, { force: true });
  };
  const binding = (kind: string, role: string, group: string) => ({
    roleRef: { apiGroup: roles.group, kind, name: role },
    subjects: [{ apiGroup: roles.group, kind: "Group", name: group }],
  });
  const bind = (name: string, role: string, group: string) =>
    apply(clusterRoleBindings, { name }, binding("ClusterRole", role, group));
  const watching = (group: string, ...resources: string[]) => ({
    apiGroups: [group],
    resources,
    verbs: ["list", "watch"],
  });
  const rules = [
    watching("", "nodes", "persistentvolumeclaims", "persistentvolumes"),
    watching("discovery.k8s.io", "endpointslices"),
  ];
  const leaseRole = { namespace: "kube-node-lease", name: "wherry:node" };
  const listRule = { apiGroups: [""], resources: ["configmaps"], resourceNames: [serverList.name], verbs: ["get"] };
  await Promise.all([
    apply(clusterRoles, { name: "wherry:node" }, { rules }),
    apply(roles, serverList, { rules: [listRule] }),
    apply(roles, leaseRole, { rules: [watching("coordination.k8s.io", "leases")] }),
  ]);
  await Promise.all([
    bind("wherry:node-bootstrap", "system:node-bootstrapper", JOINING_GROUP),
    bind("wherry:node-first-certificate", `${REQUEST_ROLE}:nodeclient`, JOINING_GROUP),
    bind("wherry:node-certificate-renewal", `${REQUEST_ROLE}:selfnodeclient`, NODES_GROUP),
    bind("wherry:node", "wherry:node", NODES_GROUP),
    apply(roleBindings, serverList, binding("Role", serverList.name, NODES_GROUP)),
    apply(roleBindings, leaseRole, binding("Role", leaseRole.name, NODES_GROUP)),
  ]);
}

async function deleteExpired(client: Client): Promise<void> {
  const { items } = await client.list(secrets, {
    namespace: "kube-system",
    fieldSelector: `type=${BOOTSTRAP_TOKEN_TYPE}`,
  });
  const expired = items.filter(({ data }) => Date.parse(atob(data?.expiration ?? "")) < Date.now());
  await Promise.all(expired.map(({ metadata }) => client.delete(secrets, metadata).catch(ignoring("NotFound"))));
}

/** A token with which any number of nodes can join until it expires. */
export async function createJoinToken(
  client: Client,
  lifetimeMs: number,
): Promise<{ token: string; expiration: string }> {
  await Promise.all([grantRights(client), deleteExpired(client)]);
  const id = randomText(6);
  const secret = randomText(16);
  const expiration = formatTime(Date.now() + lifetimeMs);
  const stringData = {
    "token-id": id,
    "token-secret": secret,
    expiration,
    "usage-bootstrap-authentication": "true",
    "auth-extra-groups": JOINING_GROUP,
  };
  await client.create(secrets, { metadata: bootstrapSecretName(id), type: BOOTSTRAP_TOKEN_TYPE, stringData });
  return { token: `${id}.${secret}`, expiration };
}
