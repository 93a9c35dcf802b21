import type { Client, WatchEvent } from "../../model/interfaces/client.ts";
import type { User } from "../../model/kinds/accounts.ts";
import type { KubeObject } from "../../model/meta/object.ts";
import type { Resource, Verb } from "../../model/meta/resource.ts";
import type { Json } from "../../model/values/json.ts";
import type { Api } from "../api.ts";
import { servedGroups } from "../discovery.ts";
import type { ApiRequest } from "../request.ts";
import type { Pacer } from "./pacer.ts";

export interface DirectOptions extends Pick<ApiRequest, "cause" | "fence"> {
  readonly pacer?: Pacer;
}

/** A `Client` that calls the pipeline itself. Objects pass by reference, with nothing copied or serialised. */
export function directClient(
  api: Api,
  user: User,
  fieldManager: string,
  { pacer, cause, fence }: DirectOptions = {},
): Client {
  type Details = Partial<ApiRequest> | undefined;
  type Name = { readonly name?: string; readonly namespace?: string };

  function requestOf(verb: Verb, resource: Resource, { name, namespace }: Name, options: Details): ApiRequest {
    const { group, version, plural, namespaced } = resource;
    const target = { verb, group, version, plural, name, namespace: namespaced ? namespace : undefined };
    return Object.assign({ user, fieldManager, cause, fence }, options, target);
  }

  async function send<T>(verb: Verb, resource: Resource, name: Name, options?: Details): Promise<T> {
    const turn = verb !== "get" && verb !== "list" && pacer?.pass();
    if (turn) await turn;
    return (await api.handle(requestOf(verb, resource, name, options))).body as T;
  }

  return {
    because: (cause) => directClient(api, user, fieldManager, { pacer, cause, fence }),
    discover: async () =>
      servedGroups(api.registry).flatMap(({ versions }) =>
        versions.flatMap(({ kinds }) => kinds.map((kind) => kind.resource)),
      ),
    get: (resource, name) => send("get", resource, name),
    list: (resource, options) => send("list", resource, { namespace: options?.namespace }, options),
    async watch(resource, options, onEvent) {
      const watch = await api.watch(requestOf("watch", resource, { namespace: options.namespace }, options));
      return watch.run(onEvent as (event: WatchEvent<KubeObject>) => void, options.signal);
    },
    create(resource, object, options) {
      const namespace = (object as Partial<KubeObject>).metadata?.namespace;
      return send("create", resource, { namespace }, { ...options, body: object as Json });
    },
    update: (resource, object, options) => send("update", resource, object.metadata, { ...options, body: object }),
    patch: (resource, name, patch, options) => send("patch", resource, name, { ...options, patch }),
    delete: (resource, name, deleteOptions) =>
      send("delete", resource, name, { deleteOptions, dryRun: Boolean(deleteOptions?.dryRun?.length) }),
    subresource: (verb, resource, name, body) => send(verb, resource, name, { subresource: name.subresource, body }),
  };
}
