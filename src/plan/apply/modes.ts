// The three ways to merge a manifest into a live object: client-side apply, server-side apply and Helm.

import { applyObject } from "../../client/apply.ts";
import type { Client, WriteOptions } from "../../model/interfaces/client.ts";
import { type Draft, type KubeObject, withMetadata } from "../../model/meta/object.ts";
import type { Resource } from "../../model/meta/resource.ts";
import type { StructSchema } from "../../model/schema/schema.ts";
import { isJsonObject, type JsonObject } from "../../model/values/json.ts";
import { withoutNulls } from "../../patch/edit.ts";
import { applyMergePatch } from "../../patch/merge-patch.ts";
import { threeWayPatch } from "../../patch/three-way.ts";
import type { Mode } from "../deployers/deployer.ts";
import type { Root } from "../deployers/root.ts";
import { checkOwnership, withOwnership } from "./helm-ownership.ts";

export interface MergeInput {
  readonly client: Client;
  readonly resource: Resource;
  /** The schema is undefined for a custom resource. */
  readonly schema: StructSchema | undefined;
  readonly name: string;
  readonly namespace: string | undefined;
  readonly object: JsonObject;
  readonly live: KubeObject | undefined;
  /** The object's manifest as it was last applied. */
  readonly previous: JsonObject | undefined;
  readonly root: Root;
  readonly options: WriteOptions;
}

const CLIENT_SIDE_MANAGER = "kubectl-client-side-apply";

const trackingKey =
  /^(kustomize|helm)\.toolkit\.fluxcd\.io\/name(space)?$|^argocd\.argoproj\.io\/(tracking-id|instance)$/;

/** Flux and Argo CD mark what they apply. The marks of a live object are kept, so that they do not show as removed. */
function withTracking(object: JsonObject, live: KubeObject | undefined): JsonObject {
  const marks = (["labels", "annotations"] as const).flatMap((field) => {
    const entries = Object.entries(live?.metadata[field] ?? {}).filter(([key]) => trackingKey.test(key));
    return entries.length > 0 ? [[field, Object.fromEntries(entries)]] : [];
  });
  return marks.length > 0 ? (applyMergePatch(object, { metadata: Object.fromEntries(marks) }) as JsonObject) : object;
}

async function clientSideApply({ client, resource, object, namespace, live, root, options }: MergeInput) {
  const wanted = root.deployer.tool === "argo" ? withTracking(object, live) : object;
  return (await applyObject(client, resource, wanted, { ...options, namespace })).object;
}

async function serverSideApply(merge: MergeInput): Promise<KubeObject> {
  const { client, resource, object, name, namespace, live, root, options } = merge;
  const { tool } = root.deployer;
  if (tool === "flux" || tool === "argo") {
    const fieldManager = tool === "flux" ? "kustomize-controller" : "argocd-controller";
    const patch = { type: "apply", body: withTracking(object, live) } as const;
    return client.patch(resource, { name, namespace }, patch, { ...options, fieldManager, force: true });
  }
  const entries = live?.metadata.managedFields ?? [];
  // kubectl takes over what it applied client-side, so that fields which the manifest drops are removed.
  if (live && entries.some(({ manager }) => manager === CLIENT_SIDE_MANAGER) && !entries.some(isKubectlApply)) {
    const managedFields = entries.map((entry) =>
      entry.manager === CLIENT_SIDE_MANAGER ? { ...entry, manager: "kubectl", operation: "Apply" } : entry,
    );
    await client.update(resource, withMetadata(live, { managedFields } as KubeObject["metadata"] | object));
  }
  return client.patch(
    resource,
    { name, namespace },
    { type: "apply", body: object },
    { ...options, fieldManager: "kubectl" },
  );
}

export const isKubectlApply = ({ manager, operation }: { manager?: string; operation?: string }) =>
  manager === "kubectl" && operation === "Apply";

async function helmUpgrade({ client, resource, schema, name, namespace, live, previous, root, ...merge }: MergeInput) {
  const options = { ...merge.options, fieldManager: "helm" };
  const withNamespace = (object: JsonObject): JsonObject => ({
    ...object,
    metadata: { ...(isJsonObject(object.metadata) ? object.metadata : {}), namespace },
  });
  const wanted = withOwnership(withTracking(withNamespace(merge.object), live), root, live);
  if (!live) return client.create(resource, withoutNulls(wanted) as Draft<KubeObject>, options);
  if (!previous) checkOwnership(live, root);
  // Helm upgrades an object server-side if it installed it server-side, as Helm 4 does by default.
  if (live.metadata.managedFields?.some(({ manager, operation }) => manager === "helm" && operation === "Apply"))
    return client.patch(resource, { name, namespace }, { type: "apply", body: wanted }, options);
  const body = threeWayPatch(previous && withNamespace(previous), wanted, live, schema);
  return client.patch(resource, { name, namespace }, { type: schema ? "strategic" : "merge", body }, options);
}

/** The merge for each mode. It returns the object as it was stored, or throws the server's error. */
export const merges: Record<Mode, (merge: MergeInput) => Promise<KubeObject>> = {
  client: clientSideApply,
  server: serverSideApply,
  helm: helmUpgrade,
};
