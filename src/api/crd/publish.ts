// A CRD's schema as the OpenAPI documents show it.
import type { CustomResourceDefinitionVersion } from "../../model/generated/types.ts";
import type { Resource } from "../../model/meta/resource.ts";
import type { JsonObject } from "../../model/values/json.ts";
import type { Definitions } from "../openapi/definitions.ts";
import {
  isEmbedded,
  isIntOrString,
  itemsOf,
  keepsUnknown,
  type Props,
  propertiesOf,
  schemaOf,
  valuesOf,
} from "./schema.ts";

/** Any built-in kind's descriptions of the fields that all kinds have. */
function typeFields(definitions: Definitions, metadata: "ObjectMeta" | "ListMeta"): JsonObject {
  const describe = (field: string) => definitions.describe(metadata === "ListMeta" ? "PodList" : "Pod", field);
  return {
    apiVersion: { description: describe("apiVersion"), type: "string" },
    kind: { description: describe("kind"), type: "string" },
    metadata: definitions.annotate(definitions.refer(metadata), {
      description: `Standard ${metadata === "ListMeta" ? "list" : "object's"} metadata.`,
    }),
  };
}

/** OpenAPI v2 cannot say "nullable" or "and other fields", so such a value is left open, or kubectl would refuse it. */
function forVersion2(props: Props): Props {
  const { allOf: _, anyOf: __, oneOf: ___, not: ____, nullable, ...plain } = props;
  const required = valuesOf(props)?.nullable ? [] : props.required?.filter((key) => !props.properties?.[key]?.nullable);
  const kept = { ...plain, default: undefined, required: required?.length ? required : undefined };
  if (!nullable && !keepsUnknown(props)) return kept;
  const type = nullable || props.type === "object" || props.type === "array" ? undefined : props.type;
  return { ...kept, type, items: undefined, properties: undefined };
}

function published(given: Props, definitions: Definitions, isRoot = false): JsonObject {
  const isOpen = definitions.version === 2 && keepsUnknown(given);
  if (isOpen && isRoot) return { type: "object" };
  const props = definitions.version === 2 ? forVersion2(given) : given;
  const below = (child: Props | undefined) => child && published(child, definitions);
  const properties = {
    ...Object.fromEntries(propertiesOf(props).map(([key, field]) => [key, below(field)])),
    ...((isRoot || isEmbedded(props)) && !isOpen ? typeFields(definitions, "ObjectMeta") : {}),
  };
  const spellsOutChoice = definitions.version === 3 && isIntOrString(props) && !props.anyOf && !props.allOf;
  return {
    ...props,
    example: undefined,
    externalDocs: undefined,
    required:
      isEmbedded(props) && !isOpen ? [...new Set(props.required).add("kind").add("apiVersion")] : props.required,
    anyOf: spellsOutChoice ? [{ type: "integer" }, { type: "string" }] : props.anyOf,
    items: below(itemsOf(props)),
    properties: Object.keys(properties).length > 0 ? properties : undefined,
    additionalProperties: below(valuesOf(props)) ?? props.additionalProperties,
  };
}

export function publish(resource: Resource, served: CustomResourceDefinitionVersion, definitions: Definitions) {
  const { group, version, kind, listKind = "", plural } = resource;
  const add = (name: string, schema: JsonObject) =>
    definitions.add([...group.split(".").reverse(), version, name].join("."), {
      ...schema,
      "x-kubernetes-group-version-kind": [{ group, kind: name, version }],
      "x-kubernetes-selectable-fields": served.selectableFields?.map(({ jsonPath }) => ({
        fieldPath: jsonPath.slice(1),
      })),
    });
  const object = add(kind, published(schemaOf(served), definitions, true));
  const items = { description: `List of ${plural}.`, type: "array", items: object };
  const list = add(listKind, {
    description: `${listKind} is a list of ${kind}`,
    type: "object",
    required: ["items"],
    properties: { ...typeFields(definitions, "ListMeta"), items },
  });
  return { object, list };
}
