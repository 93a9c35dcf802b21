import { fileURLToPath } from "node:url";
import { applyManifests } from "../manifests/apply.ts";
import { type Manifest, parseManifests, readManifests } from "../manifests/index.ts";
import type { Client } from "../model/interfaces/client.ts";
import { UserError } from "../model/meta/errors.ts";
import { stringifyJson } from "../model/values/json.ts";
import { copyOf } from "./copies.ts";
import type { Harness } from "./harness.ts";
import type { CustomObject, DryRunOption, Manifests } from "./types.ts";

const looksLikeText = /\n|^\s*[{[]|^\s*\w+: /;

async function read(input: string | object, index: number): Promise<Manifest[]> {
  if (!input || !["string", "object"].includes(typeof input))
    throw new UserError("apply takes a path, a text or objects");
  const source = input instanceof URL ? fileURLToPath(input) : input;
  if (typeof source !== "string") return parseManifests(stringifyJson(copyOf(source)), `<object ${index + 1}>`);
  if (looksLikeText.test(source)) return parseManifests(source, "<text>");
  const { manifests } = await readManifests([source]);
  if (manifests.length === 0) throw new UserError(`there are no manifests in ${source}`);
  return manifests;
}

export async function apply(
  { client, runAndSettle }: Harness,
  inputs: Manifests,
  { namespace, dryRun }: { readonly namespace?: string } & DryRunOption,
): Promise<CustomObject[]> {
  const manifests = (await Promise.all([inputs].flat().map(read))).flat();
  // As with kubectl, controllers act between two objects, so that a CRD is established before its objects are sent.
  const settlingClient: Client = {
    ...client,
    create: (resource, object, options) => runAndSettle(() => client.create(resource, object, { ...options, dryRun })),
    patch: (resource, name, patch, options) =>
      runAndSettle(() => client.patch(resource, name, patch, { ...options, dryRun })),
  };
  const results = await applyManifests(settlingClient, manifests, namespace);
  const refusals = results.flatMap((result) => ("error" in result ? result : []));
  const [first] = refusals;
  if (!first) return results.flatMap((result) => ("object" in result ? copyOf<CustomObject>(result.object) : []));
  const message = refusals.map(({ manifest, line, error }) => `${manifest.file}:${line}: ${error}`).join("\n");
  const { code, reason, details } = first.refusal;
  throw Object.assign(new Error(message, { cause: first.refusal }), { code, reason, details });
}
