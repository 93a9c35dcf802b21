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
const boundedName: Props = { type: "string", maxLength: 253 };

/** Every resource has these, whatever its schema says. From 1.37 a name's cost is estimated by its real limit. */
function resourceProperties({ properties }: Props, minor: number): Props["properties"] {
  const declared = properties?.metadata?.properties;
  const nameOf = (field: Props | undefined) =>
    minor < 37 ? text : field?.maxLength === undefined ? boundedName : field;
  const names = { name: nameOf(declared?.name), generateName: nameOf(declared?.generateName) };
  return { apiVersion: text, kind: text, metadata: { type: "object", properties: names } };
}

/** How an expression may spell a property. A reserved word works both plain and escaped. */
function namesOf(key: string): string[] {
  if (reservedWords.has(key)) return [key, `__${key}__`];
  return /^[A-Za-z_./-][\w./-]*$/.test(key) ? [key.replace(/__|[./-]/g, (found) => `__${escapes[found]}__`)] : [];
}

const declaresIdentity = ({ properties: { apiVersion, kind, metadata } = {} }: Props) =>
  [apiVersion, kind, metadata?.properties?.name, metadata?.properties?.generateName].every(
    (field) => field?.type === "string",
  );

function objectType(schema: Props, isResource: boolean, minor: number): Type {
  const lacksIdentity = isResource && !declaresIdentity(schema);
  const properties = lacksIdentity ? { ...schema.properties, ...resourceProperties(schema, minor) } : schema.properties;
  const fields = propertiesOf({ properties }).flatMap(([key, field]) => {
    const type = celTypeOf(field, minor);
    return type ? namesOf(key).map((name) => [name, { key, type }] as const) : [];
  });
  return { name: "object", parameters: [], fields: new Map(fields) };
}

function derive(schema: Props, minor: number): Type | undefined {
  const { type = "", format = "" } = schema;
  if (isIntOrString(schema)) return DYN;
  if (type === "string") return typeNamed(stringFormats.get(format) ?? "string");
  if (scalars.has(type)) return typeNamed(scalars.get(type) ?? "");
  const inner = type === "array" ? itemsOf(schema) : valuesOf(schema);
  if (type === "object" && !inner) return objectType(schema, isEmbedded(schema), minor);
  const element = inner && celTypeOf(inner, minor);
  if (!element) return undefined;
  if (type === "object") return mapOf(STRING, element);
  const isOrdered = (schema["x-kubernetes-list-type"] ?? "atomic") === "atomic";
  if (isOrdered) return listOf(element);
  return { ...listOf(element), keys: schema["x-kubernetes-list-map-keys"] ?? [], countsRepeats: minor >= 37 };
}

const known = new WeakMap<Props, { readonly minor: number; readonly type: Type | undefined }>();

/** A value whose schema gives no type is invisible to rules. */
export function celTypeOf(schema: Props, minor: number, isRoot = false): Type | undefined {
  if (isRoot) return objectType(schema, true, minor);
  if (known.get(schema)?.minor !== minor) {
    const type = derive(schema, minor);
    known.set(schema, { minor, type: type && { ...type, sizeMax: sizeMax(schema, minor) } });
  }
  return known.get(schema)?.type;
}
