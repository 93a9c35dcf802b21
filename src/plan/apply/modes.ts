// The three ways to merge a manifest into a live object: client-side apply, server-side apply and Helm.

import { applyObject } from "../../client/apply.ts";
import type { Client, WriteOptions } from "../../model/interfaces/client.ts";
import { StatusError } from "../../model/meta/errors.ts";
import { type Draft, type KubeObject, withMetadata } from "../../model/meta/object.ts";
import type { Resource } from "../../model/meta/resource.ts";
import type { StructSchema } from "../../model/schema/schema.ts";
import { isJsonObject, type JsonObject } from "../../model/values/json.ts";
import { withoutNulls } from "../../patch/edit.ts";
import { annotationsOf } from "../../patch/last-applied.ts";
import { applyMergePatch } from "../../patch/merge-patch.ts";
import { threeWayPatch } from "../../patch/three-way.ts";

export type Mode = "client" | "server" | "helm";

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
  readonly options: WriteOptions;
}

const CLIENT_SIDE_MANAGER = "kubectl-client-side-apply";

async function clientSideApply({ client, resource, object, namespace, options }: MergeInput): Promise<KubeObject> {
  return (await applyObject(client, resource, object, { ...options, namespace })).object;
}

async function serverSideApply({
  client,
  resource,
  object,
  name,
  namespace,
  live,
  options,
}: MergeInput): Promise<KubeObject> {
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

const RELEASE_NAME = "meta.helm.sh/release-name";
const MANAGED_BY = "app.kubernetes.io/managed-by";

/** Helm adds its ownership label and annotations to every object, whatever the chart says. */
function withHelmOwnership(object: JsonObject, live: KubeObject): JsonObject {
  const ownership = Object.entries(annotationsOf(live)).filter(([key]) => key.startsWith("meta.helm.sh/"));
  if (ownership.length === 0) return object;
  const metadata = {
    annotations: Object.fromEntries(ownership),
    labels: { [MANAGED_BY]: live.metadata.labels?.[MANAGED_BY] },
  };
  return applyMergePatch(object, { metadata }) as JsonObject;
}

async function helmUpgrade({ client, resource, schema, name, namespace, live, previous, ...merge }: MergeInput) {
  const options = { ...merge.options, fieldManager: "helm" };
  const withNamespace = (object: JsonObject): JsonObject => ({
    ...object,
    metadata: { ...(isJsonObject(object.metadata) ? object.metadata : {}), namespace },
  });
  if (!live) return client.create(resource, withoutNulls(withNamespace(merge.object)) as Draft<KubeObject>, options);
  if (!previous && annotationsOf(live)[RELEASE_NAME] === undefined) {
    throw new StatusError(
      409,
      "AlreadyExists",
      "It exists, and Helm does not take over what is not part of the release.",
    );
  }
  const wanted = withHelmOwnership(withNamespace(merge.object), live);
  // Helm upgrades an object server-side if it installed it server-side, as Helm 4 does by default.
  if (live.metadata.managedFields?.some(({ manager, operation }) => manager === "helm" && operation === "Apply")) {
    return client.patch(resource, { name, namespace }, { type: "apply", body: wanted }, options);
  }
  const body = threeWayPatch(previous && withNamespace(previous), wanted, live, schema);
  return client.patch(resource, { name, namespace }, { type: schema ? "strategic" : "merge", body }, options);
}

/** The merge for each mode. It returns the object as it was stored, or throws the server's error. */
export const merges: Record<Mode, (merge: MergeInput) => Promise<KubeObject>> = {
  client: clientSideApply,
  server: serverSideApply,
  helm: helmUpgrade,
};
