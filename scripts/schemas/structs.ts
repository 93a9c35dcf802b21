// Joins the Go types (order, presence, protobuf numbers) with OpenAPI (list keys, enums, required fields).

import type {
  FieldFacts,
  GroupVersionKind,
  Presence,
  StructFacts,
  VersionedStruct,
} from "../../src/model/schema/schema-facts.ts";
import type { Json } from "../../src/model/values/json.ts";
import { fieldGates } from "./field-gates.ts";
import type { GoField, GoType } from "./go-types.ts";
import type { Survey } from "./survey.ts";
import { type ByRelease, mapReleases, mergeTables, versioned } from "./versions.ts";

export interface Definition {
  properties?: Record<string, Definition>;
  items?: Definition;
  additionalProperties?: Definition;
  required?: string[];
  enum?: string[];
  default?: Json;
  "x-kubernetes-list-type"?: FieldFacts["listType"];
  "x-kubernetes-list-map-keys"?: string[];
  "x-kubernetes-map-type"?: FieldFacts["mapType"];
  "x-kubernetes-group-version-kind"?: GroupVersionKind[];
  "x-kubernetes-unions"?: Json;
}

const meta = "k8s.io/apimachinery/pkg/apis/meta/v1";
const extensions = "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1";

/** The structs that have a JSON form of their own, with the type that each has in the schemas. */
const opaqueTypes = new Map([
  [`${meta}.Time`, "time"],
  [`${meta}.MicroTime`, "microTime"],
  [`${meta}.FieldsV1`, "any:FieldsV1"],
  [`${meta}.Patch`, "any:Patch"],
  ["k8s.io/apimachinery/pkg/api/resource.Quantity", "quantity"],
  ["k8s.io/apimachinery/pkg/util/intstr.IntOrString", "intOrString"],
  ["k8s.io/apimachinery/pkg/runtime.RawExtension", "any:RawExtension"],
  ...["JSON", "JSONSchemaPropsOrArray", "JSONSchemaPropsOrBool", "JSONSchemaPropsOrStringArray"].map(
    (name) => [`${extensions}.${name}`, `any:${name}`] as const,
  ),
]);

/**
 * If several packages use one type name, the package that is first in this list keeps it, and the others get a prefix.
 */
const namePriority = [
  ".meta.v1.",
  ".core.v1.",
  ".autoscaling.v2.",
  ".rbac.",
  ".authentication.",
  ".admissionregistration.",
];

const idOf = (goName: string) => goName.replace("k8s.io", "io.k8s").replaceAll("/", ".");
const capitalised = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

function nameTypes(ids: readonly string[]): Map<string, string> {
  const rank = (id: string) => [...namePriority, ""].findIndex((part) => id.includes(part));
  const names = new Map<string, string>();
  const taken = new Set<string>();
  for (const id of ids.toSorted((a, b) => rank(a) - rank(b))) {
    const [group = "", version = "", name = ""] = id.split(".").slice(-3);
    const chosen = taken.has(name) ? capitalised(group) + capitalised(version) + name : name;
    taken.add(chosen);
    names.set(id, chosen);
  }
  return names;
}

function presenceOf({ type, tags }: GoField): Presence {
  const options = (tags.json ?? "").split(",").slice(1);
  const omitsEmpty = options.includes("omitempty");
  if (type.kind === "pointer") return omitsEmpty ? "optional" : "nullable";
  if (type.kind === "slice" || type.kind === "map") return omitsEmpty ? "omitZero" : "nullable";
  if (type.kind !== "struct") return omitsEmpty ? "omitZero" : "always";
  if (options.includes("omitzero")) return "omitZero";
  return /^(time|microTime|any:)/.test(opaqueTypes.get(type.fullName ?? "") ?? "") ? "nullable" : "always";
}

function publishedStructs({ goStructs, definitions }: Survey): [goName: string, type: GoType][] {
  const wanted = [...goStructs].filter(([name]) => idOf(name) in definitions && !opaqueTypes.has(name));
  return wanted.sort(([a], [b]) => (a < b ? -1 : 1));
}

function describeStructs(survey: Survey, names: ReadonlyMap<string, string>): Record<string, StructFacts> {
  function typeOf(type: GoType): string {
    if (type.kind === "pointer") return typeOf(type.element);
    if (type.shortName === "v1.ResourceList") return "ResourceList";
    if (type.kind === "map") return `{}${typeOf(type.element)}`;
    if (type.kind === "slice") return type.element.kind === "byte" ? "bytes" : `[]${typeOf(type.element)}`;
    const goName = type.fullName ?? "";
    const name = type.kind === "struct" ? (opaqueTypes.get(goName) ?? names.get(idOf(goName))) : type.kind;
    if (!name) throw new Error(`no schema for the Go type ${goName}`);
    return { bool: "boolean", float64: "double" }[name] ?? name;
  }

  function fieldsOf(type: GoType, definition: Definition, outer: number[] = []): [string, FieldFacts][] {
    return type.fields.flatMap((field): [string, FieldFacts][] => {
      const [name = ""] = (field.tags.json ?? "-").split(",");
      const number = Number(field.tags.protobuf?.split(",")[1]);
      const proto = number ? [...outer, number] : [];
      if (name === "-") return [];
      if (name === "") return fieldsOf(field.type, definition, proto);
      const property = definition.properties?.[name];
      if (!property) return [];
      const facts: FieldFacts = {
        type: typeOf(field.type),
        presence: presenceOf(field),
        // Protobuf carries `apiVersion` and `kind` in its envelope, whatever the tags of TypeMeta say.
        proto: type.fullName === `${meta}.TypeMeta` ? [] : proto,
        required: definition.required?.includes(name) || undefined,
        default: property.default,
        enum: property.enum ?? (property.items ?? property.additionalProperties)?.enum,
        listType: property["x-kubernetes-list-type"],
        listMapKeys: property["x-kubernetes-list-map-keys"],
        mapType: property["x-kubernetes-map-type"],
        patchStrategy: field.tags.patchStrategy,
        patchMergeKey: field.tags.patchMergeKey,
      };
      return [[name, facts]];
    });
  }

  return Object.fromEntries(
    publishedStructs(survey).map(([goName, type]) => {
      const id = idOf(goName);
      const definition = survey.definitions[id] ?? {};
      const facts: StructFacts = {
        id,
        atomic: definition["x-kubernetes-map-type"] === "atomic" || undefined,
        // DeleteOptions and WatchEvent have a kind in every group, so their long lists of kinds are not stored.
        kinds: goName.startsWith(meta) ? undefined : definition["x-kubernetes-group-version-kind"],
        unions: definition["x-kubernetes-unions"],
        fields: Object.fromEntries(fieldsOf(type, definition)),
      };
      return [names.get(id), facts];
    }),
  );
}

export function supersetOfStructs(surveys: ByRelease<Survey>, gates: object): Record<string, VersionedStruct> {
  // The oldest release comes first, so that a struct keeps its name when a later one adds a namesake.
  const ids = surveys.flatMap(([, survey]) => (survey ? publishedStructs(survey).map(([name]) => idOf(name)) : []));
  const names = nameTypes([...new Set(ids)]);
  const gateOf = fieldGates();
  const tables = mapReleases(surveys, (survey) => describeStructs(survey, names));
  return mergeTables(tables, (forms) => {
    const struct = versioned(mapReleases(forms, ({ fields: _, ...rest }) => rest));
    const fields = mergeTables(
      mapReleases(forms, (form) => form.fields),
      (field, name) =>
        versioned(
          mapReleases(field, (facts, minor) => {
            const gate = gateOf(struct.id, name, minor);
            // A mark may outlive its gate.
            return { ...facts, gate: gate && gate in gates ? gate : undefined };
          }),
        ),
    );
    return { ...struct, fields };
  });
}
