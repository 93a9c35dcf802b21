// Reading and writing one object, or one list, by the name of its kind.

import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { pods } from "../model/generated/resources.ts";
import { UserError } from "../model/meta/errors.ts";
import { type KubeObject, withMetadata } from "../model/meta/object.ts";
import type { Json } from "../model/values/json.ts";
import { checkName, checkOptions, type Shape, scopeShape, selectionShape } from "./arguments.ts";
import { copyOf } from "./copies.ts";
import type { Engine } from "./engine.ts";
import { nameIn } from "./kinds.ts";
import type { Cluster, DeleteOptions, PatchOptions, Scope, Selection } from "./types.ts";

type ObjectMethods = Pick<Cluster, "get" | "list" | "create" | "update" | "patch" | "delete" | "logs">;

const patchShape: Shape<PatchOptions> = {
  ...scopeShape,
  type: ["strategic", "merge", "json", "apply"],
  subresource: "string",
  force: "boolean",
};
const deleteShape: Shape<DeleteOptions> = {
  ...scopeShape,
  propagationPolicy: ["Background", "Foreground", "Orphan"],
  gracePeriodSeconds: "number",
};

export function objectMethods({ client, kindNamed, settling, requireRunning, parts, user }: Engine): ObjectMethods {
  const strict = { fieldValidation: "Strict" } as const;

  function resourceOf(kind: string, scope?: Scope) {
    requireRunning();
    return kindNamed(kind, scope).resource;
  }

  function placed(given: object) {
    const object = copyOf<KubeObject>(given);
    if (!object?.kind) throw new UserError("the object has no kind");
    const resource = resourceOf(object.kind, object);
    const { namespace } = nameIn(resource, "", object.metadata);
    return { resource, object: withMetadata(object, { namespace }) };
  }

  return {
    async get(kind: string, name: string, scope?: Scope) {
      checkName(name);
      checkOptions(scope, scopeShape, "get");
      const resource = resourceOf(kind, scope);
      return copyOf(await client.get(resource, nameIn(resource, name, scope)));
    },
    async list(kind: string, selection: Selection = {}) {
      checkOptions(selection, selectionShape, "list");
      const { namespace, apiVersion, labelSelector, fieldSelector } = selection;
      const { items } = await client.list(resourceOf(kind, { apiVersion }), {
        namespace,
        labelSelector,
        fieldSelector,
      });
      return copyOf<never[]>(items);
    },
    async create(given: object, options?: never) {
      checkOptions(options, {}, "create");
      const { resource, object } = placed(given);
      return copyOf(await settling(() => client.create(resource, object, strict)));
    },
    async update(given, options = {}) {
      checkOptions(options, { subresource: "string" }, "update");
      const { subresource } = options;
      const { resource, object } = placed(given);
      return copyOf(await settling(() => client.update(resource, object, { ...strict, subresource })));
    },
    async patch(kind: string, name: string, given: object, options: PatchOptions = {}) {
      checkName(name);
      checkOptions(options, patchShape, "patch");
      if (typeof given !== "object" || !given) throw new UserError("a patch is an object or an array");
      const resource = resourceOf(kind, options);
      const usual = Array.isArray(given) ? "json" : resource.schemaName ? "strategic" : "merge";
      const { type = usual, subresource, force } = options;
      if (force !== undefined && type !== "apply") throw new UserError('force needs type: "apply"');
      const target = nameIn(resource, name, options);
      const patch = { type, body: copyOf<Json>(given) };
      return copyOf(await settling(() => client.patch(resource, target, patch, { ...strict, subresource, force })));
    },
    async delete(kind: string, name: string, options: DeleteOptions = {}) {
      checkName(name);
      checkOptions(options, deleteShape, "delete");
      const resource = resourceOf(kind, options);
      const { propagationPolicy, gracePeriodSeconds } = options;
      await settling(() =>
        client.delete(resource, nameIn(resource, name, options), { propagationPolicy, gracePeriodSeconds }),
      );
    },
    async logs(name, options = {}) {
      checkName(name);
      checkOptions(options, { namespace: "string", container: "string", previous: "boolean" }, "logs");
      const { namespace = "default", container = "", previous = false } = options;
      const { group, version, plural } = resourceOf(pods.kind);
      const query = new URLSearchParams({ container, previous: String(previous) });
      const target = { group, version, plural, namespace, name, subresource: "log" };
      const { stream = [] } = await parts.api.handle({ ...target, user, verb: "get", query });
      return text(Readable.from(stream));
    },
  };
}
