// How each served version of a custom resource relates to what is stored.
import type { CustomResourceDefinitionSpec } from "../../model/generated/types.ts";
import type { KubeObject } from "../../model/meta/object.ts";
import { parseApiVersion, type Resource } from "../../model/meta/resource.ts";
import type { Json } from "../../model/values/json.ts";
import type { Awaitable, StoredAs } from "../kind.ts";
import type { Outbound } from "../webhooks/outbound.ts";
import { conversionFailure, webhookConverter } from "./conversion-webhook.ts";
import { normalizeResource } from "./normalize.ts";
import { schemaOf } from "./schema.ts";
import { unconverted } from "./unconverted.ts";

export function versionsOf(spec: CustomResourceDefinitionSpec, stored: Resource, outbound: Outbound) {
  const { webhook } = spec.conversion ?? {};
  const endpoint = webhook?.clientConfig ?? {};
  const ask = webhook && webhookConverter(webhook, outbound);

  const schemaAt = (apiVersion: string) =>
    schemaOf(spec.versions.find(({ name }) => name === parseApiVersion(apiVersion).version));

  function convert(object: KubeObject, apiVersion: string): Awaitable<KubeObject> {
    if (object.apiVersion === apiVersion) return object;
    const prune = (converted: Json) => normalizeResource(converted, schemaAt(apiVersion), { skipsDefaults: true });
    if (!ask) return prune({ ...object, apiVersion });
    return ask(object, apiVersion)
      .then(prune)
      .catch((error) => Promise.reject(conversionFailure(object, error)));
  }

  function refuseMixed(replaced: KubeObject): void {
    // A plan's objects are thrown away, so no webhook will ever have to convert them.
    if (outbound.skipsAll) return;
    const service = `${endpoint.service?.namespace}/${endpoint.service?.name}`;
    const remedy = `write it as ${replaced.apiVersion}, or pass --route ${service}=HOST:PORT`;
    throw conversionFailure(
      replaced,
      `Service ${service} has no route, and no one version has all the fields: ${remedy}`,
    );
  }

  function converted({ apiVersion, kind }: Resource): StoredAs<KubeObject> {
    const views = new WeakMap<KubeObject, KubeObject>();
    return {
      resource: stored,
      toStored: (object) => convert(object, stored.apiVersion),
      // The schema may have gained defaults or lost fields since the object was written.
      async fromStored(object) {
        const view =
          views.get(object) ??
          (await convert(
            normalizeResource(object.kind === kind ? object : { ...object, kind }, schemaAt(object.apiVersion)),
            apiVersion,
          ));
        views.set(object, view);
        return view;
      },
    };
  }

  return (resource: Resource): StoredAs<KubeObject> => {
    const real = converted(resource);
    if (!webhook) return real;
    const { apiVersion, kind } = resource;
    const skipped = unconverted({ apiVersion, kind }, schemaAt, refuseMixed);
    // Upstream would hold each object in the storage version, and so needs the webhook for every other one alone.
    const unreachable: typeof skipped =
      apiVersion === stored.apiVersion
        ? skipped
        : { ...real, fromStored: (object) => convert({ ...object, apiVersion: stored.apiVersion }, apiVersion) };
    // Pods come and go, so the choice is made for each call.
    function current() {
      if (outbound.skips(endpoint)) return skipped;
      return endpoint.service && !outbound.isRouted(endpoint.service) ? unreachable : real;
    }
    return {
      resource: stored,
      toStored: (object, replaced) => current().toStored(object, replaced),
      fromStored: (object) => current().fromStored(object),
    };
  };
}
