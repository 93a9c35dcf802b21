// The methods of `Cluster` that read or write one object or one list.

import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import type { Subresource } from "../api/kind.ts";
import { pods } from "../model/generated/resources.ts";
import { UserError } from "../model/meta/errors.ts";
import { type KubeObject, withMetadata } from "../model/meta/object.ts";
import { checkOptions, type OptionTypes } from "../model/meta/options.ts";
import type { Json } from "../model/values/json.ts";
import { own } from "../model/values/json.ts";
import { checkName, objectNameOf, scopeOptionTypes, selectionOptionTypes } from "./arguments.ts";
import { copyOf } from "./copies.ts";
import type { Harness } from "./harness.ts";
import { TEST_USER } from "./harness.ts";
import type { Cluster, DeletionOptions, KindScope, PatchOptions, Selection, WriteOptions } from "./types.ts";

type ObjectMethods = Pick<Cluster, "get" | "list" | "create" | "update" | "patch" | "delete" | "logs">;

const writeOptionTypes: OptionTypes<WriteOptions> = { subresource: "string", dryRun: "boolean" };
const patchOptionTypes: OptionTypes<PatchOptions> = {
  ...scopeOptionTypes,
  type: ["strategic", "merge", "json", "apply"],
  ...writeOptionTypes,
  force: "boolean",
};
const deleteOptionTypes: OptionTypes<DeletionOptions> = {
  ...scopeOptionTypes,
  propagationPolicy: ["Background", "Foreground", "Orphan"],
  gracePeriodSeconds: "number",
  dryRun: "boolean",
};

export function objectMethods({
  client,
  findKind,
  runAndSettle,
  requireRunning,
  cluster,
  user,
}: Harness): ObjectMethods {
  const strict = { fieldValidation: "Strict" } as const;

  function resourceOf(kind: string, scope?: KindScope) {
    requireRunning();
    return findKind(kind, scope).resource;
  }

  function resolveObject(given: object) {
    const object = copyOf<KubeObject>(given);
    if (!object?.kind) throw new UserError("the object has no kind");
    const resource = resourceOf(object.kind, object);
    const { namespace } = objectNameOf(resource, "", object.metadata);
    return { resource, object: withMetadata(object, { namespace }) };
  }

  /** The body of a subresource is of another kind than its parent, so the parent is found by the subresource's name. */
  async function createSubresource(given: object, subresource: string, dryRun: boolean | undefined) {
    requireRunning();
    const body = copyOf<KubeObject>(given);
    checkName(body?.metadata?.name);
    const isCreatable = (each: Subresource<KubeObject> | undefined) => each?.type === "operation" && each.bodySchema;
    const parent = cluster.api.registry.all().find(({ subresources }) => isCreatable(own(subresources, subresource)));
    if (!parent) throw new UserError(`no kind has a subresource ${JSON.stringify(subresource)} that can be created`);
    const { group, version, plural } = parent.resource;
    const target = {
      group,
      version,
      plural,
      subresource,
      ...objectNameOf(parent.resource, body.metadata.name, body.metadata),
    };
    const request = { ...target, ...strict, user, fieldManager: TEST_USER, body, dryRun };
    return (await runAndSettle(() => cluster.api.handle({ ...request, verb: "create" }))).body;
  }

  return {
    async get(kind: string, name: string, scope?: KindScope) {
      checkName(name);
      checkOptions(scope, scopeOptionTypes, "get");
      const resource = resourceOf(kind, scope);
      return copyOf(await client.get(resource, objectNameOf(resource, name, scope)));
    },
    async list(kind: string, selection: Selection = {}) {
      checkOptions(selection, selectionOptionTypes, "list");
      const { namespace, apiVersion, labelSelector, fieldSelector } = selection;
      const { items } = await client.list(resourceOf(kind, { apiVersion }), {
        namespace,
        labelSelector,
        fieldSelector,
      });
      return copyOf<never[]>(items);
    },
    async create(given: object, options: WriteOptions = {}) {
      checkOptions(options, writeOptionTypes, "create");
      const { subresource, dryRun } = options;
      if (subresource) return copyOf(await createSubresource(given, subresource, dryRun));
      const { resource, object } = resolveObject(given);
      return copyOf(await runAndSettle(() => client.create(resource, object, { ...strict, dryRun })));
    },
    async update(given, options = {}) {
      checkOptions(options, writeOptionTypes, "update");
      const { subresource, dryRun } = options;
      const { resource, object } = resolveObject(given);
      return copyOf(await runAndSettle(() => client.update(resource, object, { ...strict, subresource, dryRun })));
    },
    async patch(kind: string, name: string, given: object, options: PatchOptions = {}) {
      checkName(name);
      checkOptions(options, patchOptionTypes, "patch");
      if (typeof given !== "object" || !given) throw new UserError("a patch is an object or an array");
      const resource = resourceOf(kind, options);
      const defaultType = Array.isArray(given) ? "json" : resource.schemaName ? "strategic" : "merge";
      const { type = defaultType, subresource, force, dryRun } = options;
      if (force !== undefined && type !== "apply") throw new UserError('force needs type: "apply"');
      const target = objectNameOf(resource, name, options);
      const patch = { type, body: copyOf<Json>(given) };
      return copyOf(
        await runAndSettle(() => client.patch(resource, target, patch, { ...strict, subresource, force, dryRun })),
      );
    },
    async delete(kind: string, name: string, options: DeletionOptions = {}) {
      checkName(name);
      checkOptions(options, deleteOptionTypes, "delete");
      const resource = resourceOf(kind, options);
      const { propagationPolicy, gracePeriodSeconds } = options;
      const dryRun = options.dryRun ? ["All"] : undefined;
      await runAndSettle(() =>
        client.delete(resource, objectNameOf(resource, name, options), {
          propagationPolicy,
          gracePeriodSeconds,
          dryRun,
        }),
      );
    },
    async logs(name, options = {}) {
      checkName(name);
      checkOptions(options, { namespace: "string", container: "string", previous: "boolean" }, "logs");
      const { namespace = "default", container = "", previous = false } = options;
      requireRunning();
      const { group, version, plural } = pods;
      const query = new URLSearchParams({ container, previous: String(previous) });
      const target = { group, version, plural, namespace, name, subresource: "log" };
      const { stream = [] } = await cluster.api.handle({ ...target, user, verb: "get", query });
      return text(Readable.from(stream));
    },
  };
}
