// The three ways in which tools merge a manifest into the object that is there.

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

export interface Merge {
  readonly client: Client;
  readonly resource: Resource;
  /** Undefined for a custom resource. */
  readonly schema: StructSchema | undefined;
  readonly name: string;
  readonly namespace: string | undefined;
  readonly object: JsonObject;
  readonly live: KubeObject | undefined;
  /** The object in the manifests that were applied last. */
  readonly previous: JsonObject | undefined;
  readonly options: WriteOptions;
}

const CLIENT_SIDE_MANAGER = "kubectl-client-side-apply";

async function clientSide({ client, resource, object, namespace, options }: Merge): Promise<KubeObject> {
  return (await applyObject(client, resource, object, { ...options, namespace })).object;
}

async function serverSide({ client, resource, object, name, namespace, live, options }: Merge): Promise<KubeObject> {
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

/** Helm marks each object as its release's, whatever the chart says. */
function withHelmMarks(object: JsonObject, live: KubeObject): JsonObject {
  const marks = Object.entries(annotationsOf(live)).filter(([key]) => key.startsWith("meta.helm.sh/"));
  if (marks.length === 0) return object;
  const metadata = {
    annotations: Object.fromEntries(marks),
    labels: { [MANAGED_BY]: live.metadata.labels?.[MANAGED_BY] },
  };
  return applyMergePatch(object, { metadata }) as JsonObject;
}

async function asHelm({ client, resource, schema, name, namespace, live, previous, ...merge }: Merge) {
  const options = { ...merge.options, fieldManager: "helm" };
  const placed = (object: JsonObject): JsonObject => ({
    ...object,
    metadata: { ...(isJsonObject(object.metadata) ? object.metadata : {}), namespace },
  });
  if (!live) return client.create(resource, withoutNulls(placed(merge.object)) as Draft<KubeObject>, options);
  if (!previous && annotationsOf(live)[RELEASE_NAME] === undefined) {
    throw new StatusError(
      409,
      "AlreadyExists",
      "It exists, and Helm does not take over what is not part of the release.",
    );
  }
  const wanted = withHelmMarks(placed(merge.object), live);
  // An upgrade keeps to the way of the release: server-side if Helm 4 installed it.
  if (live.metadata.managedFields?.some(({ manager, operation }) => manager === "helm" && operation === "Apply")) {
    return client.patch(resource, { name, namespace }, { type: "apply", body: wanted }, options);
  }
  const body = threeWayPatch(previous && placed(previous), wanted, live, schema);
  return client.patch(resource, { name, namespace }, { type: schema ? "strategic" : "merge", body }, options);
}

/** Each gives the object as it was stored, or throws the server's refusal. */
export const merges: Record<Mode, (merge: Merge) => Promise<KubeObject>> = {
  client: clientSide,
  server: serverSide,
  helm: asHelm,
};
