import { parseApiVersion } from "../model/meta/resource.ts";
import { allSchemas, type Field, type Schema, type StructSchema, structSchema } from "../model/schema/schema.ts";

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

/** The protobuf schema of a kind. A custom resource has none. That of a release leaves newer fields out. */
export function protobufSchemaOf(apiVersion: string, kind: string, schemas = allSchemas): StructSchema | undefined {
  // Clients send DeleteOptions in the version of whatever they delete.
  if (kind === "DeleteOptions" || (kind === "Status" && apiVersion === "v1")) return structSchema(kind);
  if (apiVersion.startsWith("meta.k8s.io/")) {
    partials ??= partialSchemas();
    return partials.get(kind);
  }
  const name = schemas.nameOfKind({ ...parseApiVersion(apiVersion), kind });
  return name ? schemas.struct(name) : undefined;
}
