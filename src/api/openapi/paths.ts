// The operations on a kind. kubectl reads these to find a resource's kind, and to learn that the server validates.
import { patchContentTypes } from "../../model/interfaces/client.ts";
import { basePathOf, type Verb } from "../../model/meta/resource.ts";
import type { JsonObject } from "../../model/values/json.ts";
import { subresourcesOf } from "../discovery.ts";
import type { Kind } from "../kind.ts";
import type { Definitions } from "./definitions.ts";

type Parameters = Readonly<Record<string, "string" | "integer" | "boolean">>;

const writing: Parameters = { dryRun: "string", fieldManager: "string", fieldValidation: "string" };
const deleting: Parameters = {
  dryRun: "string",
  gracePeriodSeconds: "integer",
  orphanDependents: "boolean",
  propagationPolicy: "string",
};
const selecting: Parameters = {
  continue: "string",
  fieldSelector: "string",
  labelSelector: "string",
  limit: "integer",
  resourceVersion: "string",
  resourceVersionMatch: "string",
  sendInitialEvents: "boolean",
  timeoutSeconds: "integer",
};

const operations: Readonly<
  Record<Exclude<Verb, "watch">, { method: string; action: string; name: string; query: Parameters }>
> = {
  get: { method: "get", action: "get", name: "read", query: {} },
  list: {
    method: "get",
    action: "list",
    name: "list",
    query: { ...selecting, allowWatchBookmarks: "boolean", watch: "boolean" },
  },
  create: { method: "post", action: "post", name: "create", query: writing },
  update: { method: "put", action: "put", name: "replace", query: writing },
  patch: { method: "patch", action: "patch", name: "patch", query: { ...writing, force: "boolean" } },
  delete: { method: "delete", action: "delete", name: "delete", query: deleting },
  deletecollection: {
    method: "delete",
    action: "deletecollection",
    name: "deleteCollection",
    query: { ...selecting, ...deleting },
  },
};

interface Endpoint {
  readonly path: string;
  readonly verbs: readonly Verb[];
  /** What follows the verb in an operation's id. */
  readonly title: string;
  readonly type: JsonObject;
  readonly object: JsonObject | undefined;
}

const capitalised = (text: string) => text.replace(/(?:^|[.-])(\w)/g, (_, letter) => letter.toUpperCase());

export function pathsOf(kind: Kind, definitions: Definitions): JsonObject {
  const { group, version, plural, namespaced, verbs, kind: kindName, schemaName } = kind.resource;
  const isStored = verbs.includes("list");
  const listName = kind.release.schemas.nameOfKind({ group, version, kind: `${kindName}List` }) ?? "";
  const { object, list } = kind.publish?.(definitions) ?? {
    object: definitions.refer(schemaName ?? kindName),
    list: isStored ? definitions.refer(listName) : undefined,
  };
  const base = basePathOf(kind.resource);
  const collection = `${base}${namespaced ? "/namespaces/{namespace}" : ""}/${plural}`;
  const groupName = group.replace(/\.k8s\.io$/, "") || "core";
  const prefix = capitalised(groupName) + capitalised(version);
  const title = `${prefix}${namespaced ? "Namespaced" : ""}${kindName}`;
  const type = { group, version, kind: kindName };
  const having = (...wanted: Verb[]) => wanted.filter((verb) => verbs.includes(verb));

  const endpoints: Endpoint[] = [
    {
      path: `${base}/${plural}`,
      verbs: namespaced ? having("list") : [],
      title: `${prefix}${kindName}ForAllNamespaces`,
      type,
      object,
    },
    { path: collection, verbs: having("list", "create", "deletecollection"), title, type, object },
    { path: `${collection}/{name}`, verbs: having("get", "update", "delete", "patch"), title, type, object },
    ...subresourcesOf(kind).map(({ subresource, responseKind, verbs }) => {
      const each = kind.subresources?.[subresource];
      const bodySchema = each?.type === "operation" ? each.bodySchema : "Scale";
      return {
        path: `${collection}/{name}/${subresource}`,
        verbs,
        title: title + capitalised(subresource),
        type: responseKind.version ? responseKind : { ...type, kind: responseKind.kind },
        object: each?.type === "part" ? object : bodySchema ? definitions.refer(bodySchema) : undefined,
      };
    }),
  ];

  const isVersion2 = definitions.version === 2;
  const parameter = (name: string, place: string, valueType: string) => ({
    name,
    in: place,
    required: place === "path" || undefined,
    ...(isVersion2 ? { type: valueType, uniqueItems: true } : { schema: { type: valueType, uniqueItems: true } }),
  });
  const produces = [
    "application/json",
    "application/yaml",
    ...(schemaName && !kind.lacksProtobuf ? ["application/vnd.kubernetes.protobuf"] : []),
  ];
  const patchTypes = Object.values(patchContentTypes).filter(
    (each) => schemaName || each !== patchContentTypes.strategic,
  );
  const content = (types: readonly string[], schema: JsonObject) =>
    Object.fromEntries(types.map((each) => [each, { schema }]));

  function operation(verb: Exclude<Verb, "watch">, endpoint: Endpoint): JsonObject {
    const { action, name, query } = operations[verb];
    const deletes = verb.startsWith("delete");
    const answersStatus = deletes && !(verb === "delete" && kind.returnsDeleted);
    const reply = (answersStatus ? definitions.refer("Status") : verb === "list" ? list : endpoint.object) ?? {
      type: "string",
    };
    const written = verb === "create" || verb === "update" ? endpoint.object : undefined;
    const body =
      verb === "patch" ? definitions.refer("any:Patch") : deletes ? definitions.refer("DeleteOptions") : written;
    const consumes = verb === "patch" ? patchTypes : ["*/*"];
    const parameters = Object.entries(endpoint.object ? query : {}).map(([key, valueType]) =>
      parameter(key, "query", valueType),
    );
    const ok = { description: "OK", ...(isVersion2 ? { schema: reply } : { content: content(produces, reply) }) };
    const bodyParameter = body ? [{ name: "body", in: "body", required: !deletes, schema: body }] : [];
    return {
      tags: [`${groupName.replace(/[.-](\w)/g, (_, letter) => letter.toUpperCase())}_${version}`],
      operationId: name + endpoint.title,
      ...(isVersion2
        ? { consumes, produces, schemes: ["https"], parameters: [...bodyParameter, ...parameters] }
        : { parameters, requestBody: body && { content: content(consumes, body), required: !deletes } }),
      responses: { 200: ok, 401: { description: "Unauthorized" } },
      "x-kubernetes-action": endpoint.object || endpoint.type.kind === kindName ? action : "connect",
      "x-kubernetes-group-version-kind": endpoint.type,
    };
  }

  const items = endpoints
    .filter(({ verbs }) => verbs.length > 0)
    .map((endpoint) => {
      const methods = endpoint.verbs.flatMap((verb) =>
        verb === "watch" ? [] : [[operations[verb].method, operation(verb, endpoint)]],
      );
      const inPath = ["name", "namespace"].filter((name) => endpoint.path.includes(`{${name}}`));
      const parameters = [
        ...inPath.map((name) => parameter(name, "path", "string")),
        parameter("pretty", "query", "string"),
      ];
      return [endpoint.path, { ...Object.fromEntries(methods), parameters }];
    });
  return Object.fromEntries(items);
}
