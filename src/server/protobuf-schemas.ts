import { apiVersionOf } from "../model/meta/resource.ts";
import { type Field, type Schema, type StructSchema, structFacts, structSchema } from "../model/schema/schema.ts";

let namesByKind: Map<string, string> | undefined;

function struct(name: string, schemas: Record<string, Schema>): StructSchema {
  const fields = Object.entries(schemas).map(([key, schema], index): [string, Field] => [
    key,
    { name: key, index, schema, presence: "always", proto: [index + 1] },
  ]);
  return { type: "struct", name, fields: new Map(fields), atomic: false };
}

let partials: Map<string, StructSchema> | undefined;

/** The schemas of PartialObjectMetadata and its list. OpenAPI does not publish them, so they are not generated. */
function partialSchemas(): Map<string, StructSchema> {
  const item = struct("PartialObjectMetadata", { metadata: structSchema("ObjectMeta") });
  const items: Schema = { type: "list", items: item, listType: "atomic", keys: [] };
  const list = struct("PartialObjectMetadataList", { metadata: structSchema("ListMeta"), items });
  return new Map([item, list].map((schema) => [schema.name, schema]));
}

/** The protobuf schema of a kind. A custom resource has none. */
export function protobufSchemaOf(apiVersion: string, kind: string): StructSchema | undefined {
  // Clients send DeleteOptions in the version of whatever they delete.
  if (kind === "DeleteOptions" || (kind === "Status" && apiVersion === "v1")) return structSchema(kind);
  if (apiVersion.startsWith("meta.k8s.io/")) {
    partials ??= partialSchemas();
    return partials.get(kind);
  }
  namesByKind ??= new Map(
    Object.entries(structFacts).flatMap(([name, { kinds = [] }]) =>
      kinds.map((each) => [`${apiVersionOf(each.group, each.version)} ${each.kind}`, name] as const),
    ),
  );
  const name = namesByKind.get(`${apiVersion} ${kind}`);
  return name ? structSchema(name) : undefined;
}
