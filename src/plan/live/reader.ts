import { listInPages } from "../../client/paging.ts";
import type { Client } from "../../model/interfaces/client.ts";
import { hasReason } from "../../model/meta/errors.ts";
import type { KubeObject } from "../../model/meta/object.ts";
import type { Resource } from "../../model/meta/resource.ts";
import type { Release } from "../../model/release/release.ts";
import { canonicalize } from "../../model/schema/canonical.ts";
import type { Path } from "../../model/schema/decode-error.ts";

const fieldKey = ({ id }: Resource, path: Path) => [id, ...path.filter((step) => typeof step === "string")].join(".");

/** Lists a real cluster's objects, and records which resources were forbidden and which fields were unknown. */
export class LiveReader {
  /** Resources that could not be read in some namespace of the change, or not at all. */
  readonly hidden = new Set<Resource>();
  /** Resources that could be read only in the change's namespaces. */
  readonly forbiddenElsewhere = new Set<Resource>();
  readonly #client: Pick<Client, "list">;
  readonly #release: Release;
  readonly #namespaces: readonly string[];
  readonly #newerFields = new Set<string>();

  constructor(client: Pick<Client, "list">, release: Release, namespaces: readonly string[]) {
    this.#release = release;
    this.#client = client;
    this.#namespaces = namespaces;
  }

  /** Whether any listed object had this field, which the copy's release does not have. */
  hasSeen(resource: Resource, path: Path): boolean {
    return this.#newerFields.has(fieldKey(resource, path));
  }

  /** Lists a resource in the change's namespaces, or all of it if it is cluster-scoped. */
  async listInChangeNamespaces(resource: Resource): Promise<KubeObject[]> {
    const scopes = resource.namespaced ? this.#namespaces : [undefined];
    const lists = await Promise.all(scopes.map((namespace) => this.#list(resource, namespace)));
    if (lists.includes(undefined)) this.hidden.add(resource);
    return lists.flatMap((list) => list ?? []);
  }

  async listInAllNamespaces(resource: Resource): Promise<KubeObject[]> {
    const all = await this.#list(resource, undefined);
    if (!all) this.forbiddenElsewhere.add(resource);
    return all ?? this.listInChangeNamespaces(resource);
  }

  /** Lists a resource whose objects are needed in every namespace, so that it is hidden if any are. */
  async listWhole(resource: Resource): Promise<KubeObject[]> {
    const objects = await this.listInAllNamespaces(resource);
    if (this.forbiddenElsewhere.has(resource)) this.hidden.add(resource);
    return objects;
  }

  /** Lists every page. It gives undefined if listing is forbidden, and no objects if the server lacks the resource. */
  async #list(resource: Resource, namespace: string | undefined): Promise<KubeObject[] | undefined> {
    try {
      return await listInPages(this.#client, resource, namespace, (item) => this.#withKnownFields(resource, item));
    } catch (error) {
      if (hasReason(error, "Forbidden")) return undefined;
      if (hasReason(error, "NotFound")) return [];
      throw error;
    }
  }

  #withKnownFields(resource: Resource, object: KubeObject): KubeObject {
    const { schemaName } = resource;
    const onUnknownField = (path: Path) => this.#newerFields.add(fieldKey(resource, path));
    return schemaName ? canonicalize(object, this.#release.schemas.struct(schemaName), { onUnknownField }) : object;
  }
}
