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
  const isSkipped = webhook && outbound.skips(webhook.clientConfig ?? {});
  const ask = webhook && !isSkipped ? webhookConverter(webhook, outbound) : undefined;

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

  return ({ apiVersion, kind }: Resource): StoredAs<KubeObject> => {
    if (isSkipped) return unconverted(stored, { apiVersion, kind }, schemaAt(apiVersion));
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
  };
}
