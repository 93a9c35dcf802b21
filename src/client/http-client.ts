import { builtInResources } from "../model/generated/resources.ts";
import type { Status } from "../model/generated/types.ts";
import {
  type Client,
  type List,
  patchContentTypes,
  type WatchEvent,
  type WriteOptions,
} from "../model/interfaces/client.ts";
import { StatusError } from "../model/meta/errors.ts";
import type { KubeObject } from "../model/meta/object.ts";
import { basePathOf, defineResource, type Resource, type Verb } from "../model/meta/resource.ts";
import type { Json } from "../model/values/json.ts";
import type { HttpTransport, JsonRequest } from "./http-transport.ts";

type RequestTarget = { readonly namespace?: string; readonly name?: string; readonly subresource?: string };
type Query = Readonly<Record<string, string | number | boolean | undefined>>;

interface DiscoveredGroup {
  readonly metadata: { readonly name?: string };
  readonly versions?: readonly {
    readonly version: string;
    readonly resources?: readonly {
      readonly resource: string;
      readonly responseKind?: { readonly kind: string };
      readonly scope: string;
      readonly singularResource: string;
      readonly verbs?: readonly Verb[];
    }[];
  }[];
}

const AGGREGATED = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";
const methods = { get: "GET", create: "POST", update: "PUT" };

function pathOf(resource: Resource, { namespace, name, subresource }: RequestTarget, query: Query = {}): string {
  const segments = [
    ...(resource.namespaced && namespace ? ["namespaces", namespace] : []),
    resource.plural,
    name,
    subresource,
  ];
  const parameters = Object.entries(query).flatMap(([key, value]): [string, string][] =>
    value === undefined ? [] : [[key, String(value)]],
  );
  return `${basePathOf(resource)}/${segments.flatMap((each) => (each ? encodeURIComponent(each) : [])).join("/")}?${new URLSearchParams(parameters)}`;
}

function resourcesOf({ metadata: { name: group = "" }, versions = [] }: DiscoveredGroup): Resource[] {
  return versions.flatMap(({ version, resources = [] }) =>
    resources.map(
      ({ resource: plural, responseKind, scope, singularResource: singular, verbs = [] }) =>
        builtInResources.find((each) => each.group === group && each.version === version && each.plural === plural) ??
        defineResource({
          group,
          version,
          plural,
          singular,
          verbs,
          kind: responseKind?.kind ?? "",
          namespaced: scope === "Namespaced",
        }),
    ),
  );
}

/** A `Client` for any API server: another Wherry, or upstream's. */
export function httpClient(transport: Pick<HttpTransport, "send" | "stream">, defaultManager: string): Client {
  function write<T>(
    resource: Resource,
    target: RequestTarget,
    call: Omit<JsonRequest, "path">,
    options: WriteOptions = {},
  ): Promise<T> {
    const { subresource, dryRun, fieldManager = defaultManager, fieldValidation, force, onWarning } = options;
    const query = { dryRun: dryRun ? "All" : undefined, fieldManager, fieldValidation, force };
    return transport.send({ ...call, path: pathOf(resource, { subresource, ...target }, query), onWarning });
  }

  const client: Client = {
    // The Kubernetes API has no header or field for a cause, so it is dropped.
    because: () => client,
    async discover() {
      const list = (path: string) =>
        transport.send<{ items: DiscoveredGroup[] }>({ method: "GET", path, accept: AGGREGATED });
      return (await Promise.all(["/api", "/apis"].map(list))).flatMap(({ items }) => items.flatMap(resourcesOf));
    },
    get: (resource, name) => transport.send({ method: "GET", path: pathOf(resource, name) }),
    async list<T extends KubeObject>(resource: Resource<T>, { namespace, ...query }: RequestTarget = {}) {
      const { metadata, items } = await transport.send<List<T>>({
        method: "GET",
        path: pathOf(resource, { namespace }, query),
      });
      const type = { kind: resource.kind, apiVersion: resource.apiVersion };
      return { metadata, items: (items ?? []).map((item) => ({ ...type, ...item })) };
    },
    watch: (resource, { namespace, signal, ...query }, onEvent) =>
      transport.stream(
        { method: "GET", path: pathOf(resource, { namespace }, { ...query, watch: true }), signal },
        (value) => {
          const event = value as unknown as WatchEvent<never> | { type: "ERROR"; object: Status };
          if (event.type === "ERROR") throw StatusError.from(event.object);
          onEvent(event);
        },
      ),
    create(resource, object, options) {
      const namespace = (object as Partial<KubeObject>).metadata?.namespace;
      return write(resource, { namespace }, { method: "POST", body: object as Json }, options);
    },
    update: (resource, object, options) => write(resource, object.metadata, { method: "PUT", body: object }, options),
    patch: (resource, name, { type, body }, options) =>
      write(resource, name, { method: "PATCH", contentType: patchContentTypes[type], body }, options),
    delete: (resource, name, body) => transport.send({ method: "DELETE", path: pathOf(resource, name), body }),
    subresource: (verb, resource, name, body) => write(resource, name, { method: methods[verb], body }),
  };
  return client;
}
