// The kinds that a CustomResourceDefinition defines: one for each served version, or else the storage version.

import { customResourceDefinitions } from "../../model/generated/resources.ts";
import type {
  CustomResourceDefinitionNames,
  CustomResourceDefinitionSpec,
  CustomResourceDefinitionVersion,
  CustomResourceSubresourceScale,
} from "../../model/generated/types.ts";
import { isDeleting, type KubeObject, withMetadata } from "../../model/meta/object.ts";
import { compareVersions, defineResource, type Resource, type Verb } from "../../model/meta/resource.ts";
import type { Release } from "../../model/release/release.ts";
import type { Json, JsonObject } from "../../model/values/json.ts";
import type { Context } from "../context.ts";
import { type Kind, type ScaleSubresource, type StoredAs, statusSubresource } from "../kind.ts";
import { definitionTerminating } from "../verbs/parents.ts";
import { type Outbound, skipHint } from "../webhooks/outbound.ts";
import { checks } from "./checks.ts";
import { columnsOf } from "./columns.ts";
import { normalizeResource } from "./normalize.ts";
import { publish } from "./publish.ts";
import { parseFieldPath, schemaOf, valueAt } from "./schema.ts";
import { topologyOfResource } from "./topology.ts";
import { isConverted, versionsOf } from "./versions.ts";

type CustomResource = KubeObject & JsonObject;

const verbs: readonly Verb[] = ["delete", "deletecollection", "get", "list", "patch", "create", "update", "watch"];
const terminatingVerbs: readonly Verb[] = ["delete", "deletecollection", "get", "list", "watch"];

function scaleOf(paths: CustomResourceSubresourceScale): ScaleSubresource<KubeObject> {
  const stepsOf = (path: string) => path.slice(1).split(".");
  const { specReplicasPath, statusReplicasPath, labelSelectorPath } = paths;
  return {
    type: "scale",
    replicasPath: stepsOf(specReplicasPath),
    observe(object) {
      const replicas = valueAt(object, stepsOf(statusReplicasPath));
      const selector = labelSelectorPath && valueAt(object, stepsOf(labelSelectorPath));
      return {
        replicas: typeof replicas === "number" ? replicas : 0,
        selector: typeof selector === "string" ? selector : undefined,
      };
    },
  };
}

function subresourcesOf(version: CustomResourceDefinitionVersion, release: Release): Kind["subresources"] {
  const { status, scale } = version.subresources ?? {};
  const part = statusSubresource<CustomResource>({
    ignored: release.minor >= 36 ? [["metadata"], ["spec"]] : [["spec"]],
    prepare: ({ status, metadata: { managedFields } }, previous) =>
      withMetadata({ ...previous, status }, { managedFields }),
    validate: (next, at, previous, { warn }) => checks.loaded.validateStatus(version, { next, previous, at, warn }),
  });
  return { ...(status && { status: part }), ...(scale && { scale: scaleOf(scale) }) };
}

function selectableFieldsOf({ selectableFields = [] }: CustomResourceDefinitionVersion): Kind["selectableFields"] {
  const readers = selectableFields.map(({ jsonPath }) => {
    const path = parseFieldPath(jsonPath) ?? [];
    return [jsonPath.slice(1), (object: Json) => String(valueAt(object, path) ?? "")] as const;
  });
  return Object.fromEntries(readers);
}

function deprecationOf(
  { group, names, versions }: CustomResourceDefinitionSpec,
  version: CustomResourceDefinitionVersion,
) {
  if (!version.deprecated) return undefined;
  const [newest] = versions
    .filter(({ served, deprecated, name }) => served && !deprecated && compareVersions(name, version.name) < 0)
    .sort((a, b) => compareVersions(a.name, b.name));
  const advice = newest ? `; use ${group}/${newest.name} ${names.kind}` : "";
  return version.deprecationWarning ?? `${group}/${version.name} ${names.kind} is deprecated${advice}`;
}

function changesMoreThanMetadata(next: CustomResource, previous: CustomResource): boolean {
  return Object.keys({ ...next, ...previous }).some((key) => key !== "metadata" && next[key] !== previous[key]);
}

function finalizerWarnings({ metadata }: KubeObject, previous: KubeObject | undefined): string[] {
  const advice = "prefer a domain-qualified finalizer name to avoid accidental conflicts with other finalizer writers";
  const isBare = (name: string) =>
    !name.includes("/") && !["kubernetes", "orphan", "foregroundDeletion"].includes(name);
  return (metadata.finalizers ?? [])
    .filter((name) => isBare(name) && !previous?.metadata.finalizers?.includes(name))
    .map((name) => {
      const text = name.includes(".") ? advice.replace("name", "name including a path (/)") : advice;
      return `metadata.finalizers: ${JSON.stringify(name)}: ${text}`;
    });
}

function refuseIfTerminating(resource: Resource, { metadata }: KubeObject, { storage, release }: Context): void {
  const definition = storage.get(customResourceDefinitions, { name: String(resource.id) });
  if (definition && !isDeleting(definition)) return;
  throw definitionTerminating(resource, metadata.name, release);
}

function kindOf(
  resource: Resource,
  version: CustomResourceDefinitionVersion,
  storedAs: StoredAs<KubeObject>,
  release: Release,
): Kind {
  const props = schemaOf(version);
  return {
    resource,
    release,
    storedAs,
    get schema() {
      return topologyOfResource(props);
    },
    load: checks.load,
    normalize(value, { dropsNulls = false, isDecoded, previous, onUnknownField }) {
      // A request gets this version's defaults even in the parts that it left alone. What the server puts back does not.
      const lacksDefaults = !isDecoded && isConverted(previous);
      const skipsDefaults = isDecoded && isConverted(previous);
      return normalizeResource(value, props, { previous, onUnknownField, dropsNulls, lacksDefaults, skipsDefaults });
    },
    prepare(next, previous, context) {
      if (!previous) refuseIfTerminating(resource, next, context);
      return next;
    },
    isNewGeneration: changesMoreThanMetadata,
    validate: (next, at, previous, { warn }) => checks.loaded.validateResource(version, { next, previous, at, warn }),
    warnings: finalizerWarnings,
    requiresResourceVersion: true,
    subresources: subresourcesOf(version, release),
    selectableFields: selectableFieldsOf(version),
    columns: columnsOf(version.additionalPrinterColumns),
    publish: (definitions) => publish(resource, version, definitions),
  };
}

export function kindsOf(
  spec: CustomResourceDefinitionSpec,
  names: CustomResourceDefinitionNames,
  { release, outbound, isTerminating }: { release: Release; outbound: Outbound; isTerminating(): boolean },
): Kind[] {
  const { group, scope, versions, conversion } = spec;
  const resourceAt = (version = "") =>
    defineResource({ singular: "", ...names, group, version, namespaced: scope === "Namespaced", verbs });
  const stored = resourceAt(versions.find(({ storage }) => storage)?.name);
  const { storedAs, convert } = versionsOf(spec, stored, outbound);
  const endpoint = conversion?.webhook?.clientConfig;
  const skipNotice = () =>
    endpoint && outbound.skips(endpoint) ? skipHint(`the conversion webhook of ${stored.id}`, endpoint) : undefined;
  const servesNone = !versions.some(({ served }) => served);
  return versions
    .filter(({ served, storage }) => served || (servesNone && storage))
    .map((version) => {
      const resource = resourceAt(version.name);
      return Object.assign(kindOf(resource, version, storedAs(resource), release), {
        convert,
        deprecation: deprecationOf(spec, version),
        notice: version.storage ? undefined : skipNotice,
        listedVerbs: () => (isTerminating() ? terminatingVerbs : verbs),
      });
    });
}
