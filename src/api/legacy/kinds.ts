// `--legacy-apis`: the old workload versions, each a view of what apps/v1 stores.

import type { LabelSelector, PodTemplateSpec } from "../../model/generated/types.ts";
import { type KubeObject, withMetadata } from "../../model/meta/object.ts";
import { defineResource, parseApiVersion } from "../../model/meta/resource.ts";
import { canonicalize } from "../../model/schema/canonical.ts";
import type { StructSchema } from "../../model/schema/schema.ts";
import { parseInt64 } from "../../model/values/integers.ts";
import { type Json, without } from "../../model/values/json.ts";
import { valueAt, withValueAt } from "../../model/values/paths.ts";
import { numberOfLiteral } from "../../wire/json-reader.ts";
import { type Kind, kindIn, type PartSubresource } from "../kind.ts";
import { podSpecDefaults } from "../kinds/pod-spec/defaults.ts";
import { type OldWorkload, oldWorkloads } from "./conversions.ts";
import { publishOldWorkload } from "./publish.ts";
import { annotationText, carriers, fieldOf } from "./retired-fields.ts";
import { rollbackOperation } from "./rollback.ts";

type LegacyWorkload = KubeObject & {
  readonly spec: { readonly selector?: LabelSelector | null; readonly template: PodTemplateSpec };
};

const setting = <T extends KubeObject>(object: T, path: readonly string[], value: Json | undefined) =>
  withValueAt(object, path, value) as T;

function withOldDefaults(old: OldWorkload, given: LegacyWorkload): LegacyWorkload {
  let object = given;
  const fill = (path: readonly string[], value: Json) => {
    if (valueAt(object, path) == null) object = setting(object, path, value);
  };
  const { labels } = given.spec.template.metadata;
  if (old.derivesFromTemplate && labels) {
    fill(["spec", "selector"], { matchLabels: labels });
    fill(["metadata", "labels"], labels);
  }
  for (const { path, before, onlyIf } of old.defaults) {
    if (!onlyIf || (valueAt(given, onlyIf.path) ?? onlyIf.is) === onlyIf.is) fill(path, before);
  }
  return object;
}

/** Both directions keep the template and the status as they are, since hooks compare those by identity. */
function conversionsOf({ apiVersion, retiredField }: OldWorkload) {
  const carrier = retiredField && { ...carriers[retiredField], field: ["spec", retiredField] };
  return {
    toCurrent(view: KubeObject): KubeObject {
      const object = { ...view, apiVersion: "apps/v1" };
      const value = carrier && valueAt(view, carrier.field);
      if (!carrier || value == null) return object;
      const annotations = { ...view.metadata.annotations, [carrier.annotation]: annotationText(carrier, value) };
      return withMetadata(setting(object, carrier.field, undefined), { annotations });
    },
    toOld(current: KubeObject): KubeObject {
      const object = { ...current, apiVersion };
      const value = carrier && parseInt64(current.metadata.annotations?.[carrier.annotation] ?? "");
      if (!carrier || value === undefined) return object;
      const annotations = without(current.metadata.annotations, carrier.annotation);
      return withMetadata(setting(object, [...carrier.field, ...carrier.path], numberOfLiteral(`${value}`)), {
        annotations,
      });
    },
  };
}

function schemaOf({ retiredField }: OldWorkload, current: StructSchema): StructSchema {
  const spec = current.fields.get("spec");
  if (!retiredField || spec?.schema.type !== "struct") return current;
  const { fields } = spec.schema;
  const retired = fieldOf(retiredField, fields.size, carriers[retiredField].schema, "optional");
  const schema = { ...spec.schema, fields: new Map([...fields, retired]) };
  return { ...current, fields: new Map(current.fields).set("spec", { ...spec, schema }) };
}

/** Old versions have no short names or categories, or `kubectl get all` would list each object twice. */
const unlisted = { categories: undefined, shortNames: undefined };

function defineOldKind(old: OldWorkload, current: Kind): Kind {
  const { group, version } = parseApiVersion(old.apiVersion);
  const { toCurrent, toOld } = conversionsOf(old);
  const schema = schemaOf(old, current.schema);
  const status = current.subresources?.status as PartSubresource<KubeObject>;
  const deprecation = `${old.apiVersion} ${old.kind} is deprecated in v1.9+, unavailable in v1.16+; use apps/v1 ${old.kind}`;
  const toStored = (view: KubeObject, previous?: KubeObject) =>
    canonicalize<KubeObject>(toCurrent(view), current.schema, { previous, defaulting: current });
  const views = new WeakMap<KubeObject, KubeObject>();

  return kindIn<KubeObject>(current.release, {
    ...current,
    resource: defineResource({ ...current.resource, group, version, ...(group !== "apps" && unlisted) }),
    schema,
    deprecation,
    lacksProtobuf: true,
    // A deletion that named no policy left the pods running.
    defaultPropagation: "Orphan",
    publish: (definitions) => publishOldWorkload(old, deprecation, definitions),
    storedAs: {
      resource: current.resource,
      toStored,
      fromStored(stored) {
        const view = views.get(stored) ?? canonicalize<KubeObject>(toOld(stored), schema);
        views.set(stored, view);
        return view;
      },
    },
    // The defaults of apps/v1 fill only what the old ones have left.
    defaults: { ...podSpecDefaults, [old.kind]: (view: LegacyWorkload) => toOld(toStored(withOldDefaults(old, view))) },
    prepare(next, previous, context) {
      const prepared = current.prepare?.(toCurrent(next), previous && toCurrent(previous), context);
      return prepared ? toOld(prepared) : next;
    },
    validate(next, at, previous, context) {
      const selector = ["spec", "selector"];
      const before =
        previous && old.hasMutableSelector ? setting(previous, selector, valueAt(next, selector)) : previous;
      current.validate?.(toCurrent(next), at, before && toCurrent(before), context);
    },
    subresources: {
      ...current.subresources,
      ...(old.retiredField === "rollbackTo" && { rollback: rollbackOperation(group, version) }),
      status: {
        ...status,
        prepare: (next, previous, context) => toOld(status.prepare(toCurrent(next), toCurrent(previous), context)),
      },
    },
  });
}

export function legacyKindsOf(builtInKinds: readonly Kind[]): Kind[] {
  return oldWorkloads.flatMap((old) =>
    builtInKinds
      .filter(({ resource }) => resource.group === "apps" && resource.kind === old.kind)
      .filter(({ release }) => release.legacyVersions.includes(old.apiVersion))
      .map((current) => defineOldKind(old, current)),
  );
}
