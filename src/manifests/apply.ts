import { type Applied, applyObject } from "../client/apply.ts";
import {
  customResourceDefinitions,
  namespaces,
  priorityClasses,
  runtimeClasses,
  serviceAccounts,
} from "../model/generated/resources.ts";
import type { Client } from "../model/interfaces/client.ts";
import { StatusError } from "../model/meta/errors.ts";
import type { Resource } from "../model/meta/resource.ts";
import type { Manifest } from "./index.ts";
import { pathInManifest } from "./refused-field.ts";

export type ApplyResult = { readonly manifest: Manifest; readonly warnings: readonly string[] } & (
  | (Applied & { /** As kubectl prints it: `deployment.apps/web`. */ readonly name: string })
  | { readonly error: string; readonly line: number; readonly refusal: StatusError }
);

/** These kinds are applied first, because other objects cannot be created without them. */
const appliedFirst = [namespaces, customResourceDefinitions, priorityClasses, runtimeClasses, serviceAccounts];

/** Adds advice when annotations are too large. The usual cause is apply's own copy, which the file does not show. */
function explain({ message, details }: StatusError): string {
  const isOverfull = details?.causes?.some(
    ({ field, reason }) => field === "metadata.annotations" && reason === "FieldValueTooLong",
  );
  const advice = "apply keeps a copy of the object there, so use `kubectl apply --server-side` for one this large";
  return isOverfull ? `${message}; ${advice}` : message;
}

/** Applies objects as `kubectl apply` does. One that is refused does not stop the rest. */
export async function applyManifests(
  client: Client,
  manifests: readonly Manifest[],
  namespace?: string,
): Promise<ApplyResult[]> {
  const rank = ({ object }: Manifest) =>
    appliedFirst.some(({ apiVersion, kind }) => object.apiVersion === apiVersion && object.kind === kind) ? 0 : 1;
  const results: ApplyResult[] = [];
  let resources: readonly Resource[] = [];
  for (const manifest of manifests.toSorted((a, b) => rank(a) - rank(b))) {
    const { apiVersion, kind } = manifest.object;
    const find = () => resources.find((each) => each.apiVersion === apiVersion && each.kind === kind);
    if (!find()) resources = await client.discover();
    const resource = find();
    const warnings: string[] = [];
    try {
      if (!resource) throw new StatusError(404, "NotFound", `no matches for kind "${kind}" in version "${apiVersion}"`);
      const applied = await applyObject(client, resource, manifest.object, {
        namespace,
        onWarning: (text) => warnings.push(text),
      });
      const type = resource.group ? `${resource.singular}.${resource.group}` : resource.singular;
      results.push({ manifest, warnings, ...applied, name: `${type}/${applied.object.metadata.name}` });
    } catch (error) {
      if (!(error instanceof StatusError)) throw error;
      const [cause] = error.fieldCauses;
      const line = manifest.lineOf(cause ? pathInManifest(manifest, cause) : []);
      results.push({ manifest, warnings, error: explain(error), refusal: error, line });
    }
  }
  return results;
}
