// Serves the start of a change on loopback, for helm to read. A chart never gets to look into the user's own cluster.

import { gzipSync } from "node:zlib";
import { serveCluster } from "../../cluster/served-cluster.ts";
import { builtInResources, customResourceDefinitions, namespaces, secrets } from "../../model/generated/resources.ts";
import type { Client } from "../../model/interfaces/client.ts";
import { StatusError } from "../../model/meta/errors.ts";
import type { Draft, KubeObject } from "../../model/meta/object.ts";
import { parseApiVersion } from "../../model/meta/resource.ts";
import type { ApiType } from "../../model/release/api-versions.ts";
import { releaseNearest } from "../../model/release/release.ts";
import { settingsOf } from "../../model/settings/settings.ts";
import type { JsonObject } from "../../model/values/json.ts";
import { stringifyJson } from "../../model/values/json.ts";
import { withoutNulls } from "../../patch/edit.ts";
import { objectAt, textAt } from "../fields.ts";
import { distinct, groupedBy } from "../grouping.ts";
import type { ChartRequest, ChartSurroundings, ReleaseStart } from "./chart.ts";

/** An object that this server refuses is only one that `lookup` does not find. */
function unlessRefused(error: unknown): void {
  if (!(error instanceof StatusError)) throw error;
}

/** Defines each custom kind, in all its versions, as one that takes any fields. */
async function defineKinds(client: Client, kinds: readonly ApiType[]): Promise<void> {
  const builtInGroups = new Set(builtInResources.map(({ group }) => group));
  const custom = kinds
    .map(({ apiVersion, kind }) => ({ ...parseApiVersion(apiVersion), kind }))
    .filter(({ group }) => !builtInGroups.has(group));
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  for (const [first, ...others] of groupedBy(custom, ({ group, kind }) => `${group}/${kind}`).values()) {
    if (!first) continue;
    const { group, kind } = first;
    const plural = `${kind.toLowerCase()}s`;
    const versions = distinct([first, ...others].map(({ version }) => version)).map((name, index) => ({
      name,
      served: true,
      storage: index === 0,
      schema,
    }));
    const metadata = { name: `${plural}.${group}`, annotations: { "api-approved.kubernetes.io": "unapproved" } };
    const spec = { group, scope: "Namespaced", names: { kind, plural }, versions };
    await client.create(customResourceDefinitions, { metadata, spec }).catch(unlessRefused);
  }
}

async function createObjects(client: Client, objects: readonly JsonObject[], defaultNamespace: string): Promise<void> {
  const served = await client.discover();
  const namespaceOf = (object: JsonObject) => textAt(object, "metadata", "namespace") ?? defaultNamespace;
  const create = async (object: JsonObject) => {
    const resource = served.find(({ apiVersion, kind }) => apiVersion === object.apiVersion && kind === object.kind);
    const { name, labels, annotations } = objectAt(object, "metadata");
    const metadata = { name, labels, annotations, namespace: resource?.namespaced ? namespaceOf(object) : undefined };
    const draft = withoutNulls({ ...object, metadata }) as Draft<KubeObject>;
    if (resource) await client.create(resource, draft, { fieldValidation: "Ignore" }).catch(unlessRefused);
  };
  for (const object of objects) if (object.kind === namespaces.kind) await create(object);
  for (const name of distinct([defaultNamespace, ...objects.map(namespaceOf)]))
    await client.create(namespaces, { metadata: { name } }).catch(unlessRefused);
  for (const object of objects) if (object.kind !== namespaces.kind) await create(object);
}

/** Helm's record of the last revision, with no more in it than an upgrade reads. */
function releaseSecretOf({ release: name, namespace }: ChartRequest, { revision, manifests }: ReleaseStart) {
  const release = {
    name,
    namespace,
    version: revision,
    info: { status: "deployed" },
    chart: { metadata: { name, version: "0.0.0", apiVersion: "v2" } },
    manifest: manifests.map(({ object }) => `---\n${stringifyJson(object)}\n`).join(""),
  };
  const labels = { owner: "helm", name, status: "deployed", version: String(revision) };
  return {
    metadata: { name: `sh.helm.release.v1.${name}.v${revision}`, namespace, labels },
    type: "helm.sh/release.v1",
    stringData: { release: gzipSync(JSON.stringify(release)).toString("base64") },
  };
}

export async function withStartServed<T>(
  request: ChartRequest,
  start: ReleaseStart,
  { served, kubeMinor }: ChartSurroundings,
  work: (kubeconfig: string) => Promise<T>,
): Promise<T> {
  const settings = settingsOf({
    releaseChoice: { minor: releaseNearest(kubeMinor).minor },
    controllers: [],
    simulatesNodes: false,
    addons: false,
    skippedWebhooks: "all",
  });
  const cluster = await serveCluster({ settings, reportError: () => {} });
  try {
    const { client } = cluster;
    const isRecord = (object: JsonObject) => textAt(object, "metadata", "labels", "owner") === "helm";
    const objects = (await start.objects()).filter(
      (each) => !isRecord(each) && each.kind !== "CustomResourceDefinition",
    );
    await defineKinds(client, served);
    await createObjects(client, objects, request.namespace);
    if (start.revision > 0) await client.create(secrets, releaseSecretOf(request, start)).catch(unlessRefused);
    return await work(cluster.kubeconfig);
  } finally {
    await cluster.stop();
  }
}
