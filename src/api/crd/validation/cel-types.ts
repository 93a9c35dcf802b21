// The type that `self` has in a rule.
import { reservedWords } from "../../cel/parser.ts";
import { DYN, listOf, mapOf, STRING, type Type, typeNamed } from "../../cel/types.ts";
import { isEmbedded, isIntOrString, itemsOf, type Props, propertiesOf, valuesOf } from "../schema.ts";
import { sizeMax } from "./sizes.ts";

const scalars = new Map([
  ["boolean", "bool"],
  ["integer", "int"],
  ["number", "double"],
]);
const stringFormats = new Map([
  ["byte", "bytes"],
  ["duration", "duration"],
  ["date", "timestamp"],
  ["date-time", "timestamp"],
]);
const escapes: Readonly<Record<string, string>> = { __: "underscores", ".": "dot", "-": "dash", "/": "slash" };

const text: Props = { type: "string" };
const resourceProperties = {
  apiVersion: text,
  kind: text,
  metadata: { type: "object", properties: { name: text, generateName: text } },
};

/** How an expression may spell a property. A reserved word works both plain and escaped. */
function namesOf(key: string): string[] {
  if (reservedWords.has(key)) return [key, `__${key}__`];
  return /^[A-Za-z_./-][\w./-]*$/.test(key) ? [key.replace(/__|[./-]/g, (found) => `__${escapes[found]}__`)] : [];
}

const declaresIdentity = ({ properties: { apiVersion, kind, metadata } = {} }: Props) =>
  [apiVersion, kind, metadata?.properties?.name, metadata?.properties?.generateName].every(
    (field) => field?.type === "string",
  );

function objectType(schema: Props, isResource: boolean): Type {
  const lacksIdentity = isResource && !declaresIdentity(schema);
  const properties = lacksIdentity ? { ...schema.properties, ...resourceProperties } : schema.properties;
  const fields = propertiesOf({ properties }).flatMap(([key, field]) => {
    const type = celTypeOf(field);
    return type ? namesOf(key).map((name) => [name, { key, type }] as const) : [];
  });
  return { name: "object", parameters: [], fields: new Map(fields) };
}

function derive(schema: Props): Type | undefined {
  const { type = "", format = "" } = schema;
  if (isIntOrString(schema)) return DYN;
  if (type === "string") return typeNamed(stringFormats.get(format) ?? "string");
  if (scalars.has(type)) return typeNamed(scalars.get(type) ?? "");
  const inner = type === "array" ? itemsOf(schema) : valuesOf(schema);
  if (type === "object" && !inner) return objectType(schema, isEmbedded(schema));
  const element = inner && celTypeOf(inner);
  if (!element) return undefined;
  if (type === "object") return mapOf(STRING, element);
  const isOrdered = (schema["x-kubernetes-list-type"] ?? "atomic") === "atomic";
  return { ...listOf(element), keys: isOrdered ? undefined : (schema["x-kubernetes-list-map-keys"] ?? []) };
}

const known = new WeakMap<Props, Type | undefined>();

/** A value whose schema gives no type is invisible to rules. */
export function celTypeOf(schema: Props, isRoot = false): Type | undefined {
  if (isRoot) return objectType(schema, true);
  if (!known.has(schema)) {
    const type = derive(schema);
    known.set(schema, type && { ...type, sizeMax: sizeMax(schema) });
  }
  return known.get(schema);
}
