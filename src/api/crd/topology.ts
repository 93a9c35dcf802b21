// A CRD's schema as field ownership needs it: what is a struct, a map, a set, or one piece.
import { type Field, type Schema, type StructSchema, structSchema } from "../../model/schema/schema.ts";
import { isEmbedded, isIntOrString, itemsOf, keepsUnknown, type Props, propertiesOf, valuesOf } from "./schema.ts";

const freeForm: Schema = { type: "any" };
const scalars = new Map<string | undefined, Schema>([
  ["string", { type: "string" }],
  ["boolean", { type: "boolean" }],
  ["integer", { type: "int64" }],
  ["number", { type: "double" }],
]);

function topologyOf(props: Props | undefined): Schema {
  if (!props) return freeForm;
  if (props.type === "object") return structOf(props, isEmbedded(props));
  if (props.type !== "array")
    return isIntOrString(props) ? { type: "intOrString" } : (scalars.get(props.type) ?? freeForm);
  const declared = props["x-kubernetes-list-type"];
  const listType = declared === "set" || declared === "map" ? declared : "atomic";
  return { type: "list", items: topologyOf(itemsOf(props)), listType, keys: props["x-kubernetes-list-map-keys"] ?? [] };
}

function structOf(props: Props, isResource: boolean): StructSchema {
  const fields = new Map<string, Field>();
  const declare = (name: string, schema: Schema, field?: Props) =>
    fields.set(name, { name, index: fields.size, schema, presence: "optional", proto: [], default: field?.default });
  for (const [name, field] of propertiesOf(props)) declare(name, topologyOf(field), field);
  if (isResource) {
    for (const name of ["apiVersion", "kind"]) declare(name, { type: "string" });
    declare("metadata", structSchema("ObjectMeta"));
  }
  const isOpen = props.additionalProperties || keepsUnknown(props) || fields.size === 0;
  const rest = isOpen ? topologyOf(valuesOf(props)) : undefined;
  return { type: "struct", name: "", fields, atomic: props["x-kubernetes-map-type"] === "atomic", rest };
}

const resources = new WeakMap<Props, StructSchema>();

export function topologyOfResource(props: Props): StructSchema {
  const schema = resources.get(props) ?? structOf(props, true);
  resources.set(props, schema);
  return schema;
}
