// The Secrets and ConfigMaps that a program would have created, had it really run.

import { isJsonArray, isJsonObject, type Json, type JsonObject } from "../values/json.ts";

export const configKinds = ["Secret", "ConfigMap"] as const;
export type ConfigKind = (typeof configKinds)[number];

export interface ConfigName {
  readonly kind: ConfigKind;
  readonly name: string;
}

/** The reason of the event on a pod that starts without such an object. */
export const ASSUMED_REASON = "AssumedToExist";

export function assumptionMessage(namespace: string | undefined, { kind, name }: ConfigName, creator: string): string {
  return `${kind} ${namespace}/${name} is missing, but is taken to exist because ${creator} would have created it`;
}

/** On a Namespace, these name a finished simulated Job that was allowed to create objects of the kind there. */
export const creatorAnnotations = {
  Secret: "sim.wherry/secrets-created-by",
  ConfigMap: "sim.wherry/configmaps-created-by",
} as const;

/** Fields such as `secretName` and `writeConnectionSecretToRef`. A `secretRef` or `existingSecret` is only read. */
const namingFields = { Secret: /^(?!existing).*secret(Name|ToRef)?$/i, ConfigMap: /^(?!existing).*configmap(Name)?$/i };
/** Parts of a pod template, whose references are only read. */
const readingFields = ["volumes", "env", "envFrom"];

function namesIn(value: Json | undefined, field: string): ConfigName[] {
  if (readingFields.includes(field)) return [];
  if (isJsonArray(value)) return value.flatMap((item) => namesIn(item, field));
  // A reference with a key selects a value to read.
  if (isJsonObject(value) && value.key !== undefined) return [];
  const name = isJsonObject(value) ? value.name : value;
  const kind = configKinds.find((each) => namingFields[each].test(field));
  if (kind && typeof name === "string") return [{ kind, name }];
  return isJsonObject(value) ? Object.entries(value).flatMap(([key, inner]) => namesIn(inner, key)) : [];
}

/** What a custom object asks its operator to create. A kind such as ExternalSecret gives its own name by default. */
export function configNamedBy({ kind: ownKind, metadata, spec }: JsonObject): ConfigName[] {
  const { target, destination } = isJsonObject(spec) ? spec : {};
  const name = [target, destination, metadata].map((each) => isJsonObject(each) && each.name).find(Boolean);
  const kind = configKinds.find((each) => ownKind !== each && String(ownKind).endsWith(each));
  return [...(kind && typeof name === "string" ? [{ kind, name }] : []), ...namesIn(spec, "spec")];
}
