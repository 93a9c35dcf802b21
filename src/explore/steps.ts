import { kindFinder } from "../api/kind-finder.ts";
import type { Cluster } from "../cluster/cluster.ts";
import { applyManifests } from "../manifests/apply.ts";
import { type Manifest, ManifestError } from "../manifests/index.ts";
import { customResourceDefinitions } from "../model/generated/resources.ts";
import { StatusError } from "../model/meta/errors.ts";
import type { ObjectName } from "../model/meta/object.ts";
import { valueAt } from "../model/values/paths.ts";

/** One thing that a user does to the cluster. `text` is how it was written. */
export type Step = { readonly text: string } & (
  | { readonly action: "apply" | "delete"; readonly manifests: readonly Manifest[] }
  | { readonly action: "advance"; readonly durationMs: number }
);

export function nameOf({ object }: Manifest): ObjectName {
  const [namespace, name] = ["namespace", "name"].map((key) => valueAt(object, ["metadata", key]));
  return { namespace: String(namespace || "default"), name: String(name ?? "") };
}

async function applyAll({ client }: Cluster, manifests: readonly Manifest[]): Promise<void> {
  const refusal = (await applyManifests(client, manifests)).find((result) => "error" in result);
  if (refusal) throw new ManifestError(refusal.manifest.file, refusal.line, refusal.error);
}

/** Sends a request for each manifest, and points at the manifest if it is refused. */
async function sendEach(manifests: readonly Manifest[], send: (manifest: Manifest) => Promise<unknown>): Promise<void> {
  for (const manifest of manifests) {
    try {
      await send(manifest);
    } catch (error) {
      throw error instanceof StatusError ? new ManifestError(manifest.file, manifest.line, error.message) : error;
    }
  }
}

function deleteAll({ api, client }: Cluster, manifests: readonly Manifest[]): Promise<void> {
  const findKind = kindFinder(api);
  return sendEach(manifests, (manifest) => {
    const { resource } = findKind(manifest.object.kind, manifest.object);
    return client.delete(resource, nameOf(manifest), { propagationPolicy: "Background" });
  });
}

/** CRDs are applied server-side, because many operators' are too large for the annotation of a client-side apply. */
export async function applySetUp(cluster: Cluster, manifests: readonly Manifest[], settle: () => Promise<void>) {
  const { apiVersion, kind } = customResourceDefinitions;
  const isDefinition = ({ object }: Manifest) => object.apiVersion === apiVersion && object.kind === kind;
  await sendEach(manifests.filter(isDefinition), (manifest) => {
    const patch = { type: "apply", body: manifest.object } as const;
    return cluster.client.patch(customResourceDefinitions, nameOf(manifest), patch, { fieldValidation: "Strict" });
  });
  await settle();
  await applyAll(
    cluster,
    manifests.filter((manifest) => !isDefinition(manifest)),
  );
  await settle();
}

/** Throws a `ManifestError` if the cluster refuses a part of the step. */
export function performStep(cluster: Cluster, step: Step): Promise<void> {
  if (step.action === "advance") return cluster.simulation.advance(step.durationMs);
  return (step.action === "apply" ? applyAll : deleteAll)(cluster, step.manifests);
}

/** Steps are numbered from 1. Step 0 is the operator's start. */
export function describeStep(steps: readonly Step[], number: number): string {
  return number === 0 ? "the start" : `step ${number} (${steps[number - 1]?.text})`;
}
