import type { CustomResourceDefinitionVersion, JSONSchemaProps } from "../../model/generated/types.ts";
import { isJsonObject, type Json, own } from "../../model/values/json.ts";

/** One node of a CRD's OpenAPI schema. */
export type Props = JSONSchemaProps;

/** What a resource has whatever its schema says, at the root or embedded. */
export const resourceFields = ["apiVersion", "kind", "metadata"];

const anything: Props = { "x-kubernetes-preserve-unknown-fields": true };

export const schemaOf = (version: CustomResourceDefinitionVersion | undefined): Props =>
  version?.schema?.openAPIV3Schema ?? anything;

const asSchema = (value: Json | undefined) => (isJsonObject(value) ? (value as Props) : undefined);

export const itemsOf = (schema: Props) => asSchema(schema.items);
export const valuesOf = (schema: Props) => asSchema(schema.additionalProperties);
export const fieldOf = (schema: Props, key: string) => own(schema.properties, key) ?? valuesOf(schema);
export const propertiesOf = (schema: Props) => Object.entries(schema.properties ?? {});

export const isEmbedded = (schema: Props) => schema["x-kubernetes-embedded-resource"] === true;
export const isIntOrString = (schema: Props) => schema["x-kubernetes-int-or-string"] === true;
export const keepsUnknown = (schema: Props) => schema["x-kubernetes-preserve-unknown-fields"] === true;

/** The schemas of the values directly inside. */
export function childrenOf(schema: Props): Props[] {
  return [itemsOf(schema) ?? [], Object.values(schema.properties ?? {}), valuesOf(schema) ?? []].flat();
}

/** Whether a schema or any below it passes a test. Remembers its answers, so that a walk can skip whole subtrees. */
export function anywhere(test: (schema: Props) => boolean): (schema: Props) => boolean {
  const answers = new WeakMap<Props, boolean>();
  return function holds(schema): boolean {
    const answer = answers.get(schema) ?? (test(schema) || childrenOf(schema).some(holds));
    answers.set(schema, answer);
    return answer;
  };
}

export function valueAt(root: Json | undefined, path: readonly string[]): Json | undefined {
  return path.reduce((value, key) => (isJsonObject(value) ? own(value, key) : undefined), root);
}

/** Reads `.spec.size` and `.labels['a.b']`, the paths of rules and selectable fields. */
export function parseFieldPath(text: string): string[] | undefined {
  const steps = [...text.matchAll(/\.([^.[\]]+)|\['((?:[^'\\]|\\.)*)'\]/gy)];
  if (steps.length === 0 || steps.reduce((length, [step]) => length + step.length, 0) < text.length) return undefined;
  return steps.map(([, name, quoted = ""]) => name ?? quoted.replace(/\\(.)/g, "$1"));
}
