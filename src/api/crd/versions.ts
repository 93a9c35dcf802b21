// How each served version of a custom resource relates to what is stored.

import type { CustomResourceDefinitionSpec } from "../../model/generated/types.ts";
import { StatusError } from "../../model/meta/errors.ts";
import type { KubeObject } from "../../model/meta/object.ts";
import type { Resource } from "../../model/meta/resource.ts";
import { isJsonObject, type Json, type JsonObject } from "../../model/values/json.ts";
import type { Convert } from "../../patch/ownership/index.ts";
import type { Awaitable, StoredAs } from "../kind.ts";
import type { Outbound } from "../webhooks/outbound.ts";
import { conversionFailure, webhookConverter } from "./conversion-webhook.ts";
import { normalizeResource } from "./normalize.ts";
import { type Props, schemaOf } from "./schema.ts";
import { topologyOfResource } from "./topology.ts";
import { unconverted } from "./unconverted.ts";

const convertedViews = new WeakSet<object>();

/** Whether an object was read in another version than it is stored in, and so has none of that version's defaults. */
export const isConverted = (view: Json | undefined) => isJsonObject(view) && convertedViews.has(view);

export function versionsOf(spec: CustomResourceDefinitionSpec, stored: Resource, outbound: Outbound) {
  const { webhook } = spec.conversion ?? {};
  const endpoint = webhook?.clientConfig ?? {};
  const ask = webhook && webhookConverter(webhook, outbound);

  const schemas = new Map(spec.versions.map((version) => [`${spec.group}/${version.name}`, schemaOf(version)]));

  function schemaAt(apiVersion: string, direction: "from" | "to" = "from"): Props {
    const schema = schemas.get(apiVersion);
    if (schema) return schema;
    throw new StatusError(500, "", `request to convert CR ${direction} an invalid group/version: ${apiVersion}`);
  }

  const isReadable = ({ apiVersion }: KubeObject) => schemas.has(apiVersion);

  function convert<T>(object: KubeObject, apiVersion: string, finish: (converted: Json) => T): Awaitable<T> {
    if (!ask) return finish({ ...object, apiVersion });
    return ask(object, apiVersion)
      .then(finish)
      .catch((error) => Promise.reject(conversionFailure(object, error)));
  }

  function convertAndPrune(object: KubeObject, apiVersion: string): Awaitable<KubeObject> {
    if (object.apiVersion === apiVersion) return object;
    return convert(object, apiVersion, (each) =>
      normalizeResource(each, schemaAt(apiVersion), { skipsDefaults: true }),
    );
  }

  /** While the webhook is skipped, an entry's fields are taken to have the same names in every version. */
  const convertForOwnership: Convert = async (object, apiVersion) => {
    const schema = topologyOfResource(schemaAt(apiVersion, "to"));
    if (object.apiVersion === apiVersion) return { object, schema };
    if (webhook && outbound.skips(endpoint)) {
      return { object, schema: topologyOfResource(schemaAt(String(object.apiVersion))) };
    }
    return convert(object as KubeObject, apiVersion, (converted) => ({ object: converted as JsonObject, schema }));
  };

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
      isReadable,
      toStored: (object) => convertAndPrune(object, stored.apiVersion),
      // The schema may have gained defaults or lost fields since the object was written.
      async fromStored(object) {
        const view =
          views.get(object) ??
          (await convertAndPrune(
            normalizeResource(object.kind === kind ? object : { ...object, kind }, schemaAt(object.apiVersion)),
            apiVersion,
          ));
        views.set(object, view);
        if (object.apiVersion !== apiVersion) convertedViews.add(view);
        return view;
      },
    };
  }

  function storedAs(resource: Resource): StoredAs<KubeObject> {
    const real = converted(resource);
    if (!webhook) return real;
    const { apiVersion, kind } = resource;
    const skipped = unconverted({ apiVersion, kind }, schemaAt, refuseMixed);
    // Upstream would hold each object in the storage version, and so needs the webhook for every other one alone.
    const unreachable: typeof skipped =
      apiVersion === stored.apiVersion
        ? skipped
        : {
            ...real,
            fromStored: (object) => convertAndPrune({ ...object, apiVersion: stored.apiVersion }, apiVersion),
          };
    // Pods come and go, so the choice is made for each call.
    function current() {
      if (outbound.skips(endpoint)) return skipped;
      return endpoint.service && !outbound.isRouted(endpoint.service) ? unreachable : real;
    }
    return {
      resource: stored,
      isReadable,
      toStored: (object, replaced) => current().toStored(object, replaced),
      fromStored: (object) => current().fromStored(object),
    };
  }

  return { storedAs, convert: convertForOwnership };
}
