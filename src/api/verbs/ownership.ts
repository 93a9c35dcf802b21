import { type KubeObject, withMetadata } from "../../model/meta/object.ts";
import { formatTime } from "../../model/values/time.ts";
import { unclassified } from "../../patch/errors.ts";
import { type Convert, describeMismatches, trackUpdate, untrackedEntries } from "../../patch/ownership/index.ts";
import type { Awaitable, FieldPaths } from "../kind.ts";
import { type Call, storedResourceOf } from "./call.ts";
import { normalize } from "./decode.ts";

const nothing: FieldPaths = [];
const status: FieldPaths = [["status"]];
const specAndStatus: FieldPaths = [["spec"], ["status"]];

function ignoredIn({ kind, request: { subresource }, release }: Call): FieldPaths {
  // Before 1.33 nobody came to own an ephemeral container.
  if (subresource === "ephemeralcontainers" && release.minor < 33) return specAndStatus;
  const part = kind.subresources?.[subresource ?? ""];
  return part?.type === "part" ? part.ignored : kind.subresources?.status ? status : nothing;
}

/** Who is writing, and to which part of the object, as field ownership records it. */
export function writeOf(call: Call) {
  const { kind, request, clock, release } = call;
  const { subresource, fieldManager: manager = "unknown" } = request;
  const part = kind.subresources?.[subresource ?? ""];
  const ignored = ignoredIn(call);
  const { schema, resource } = kind;
  const time = part?.type === "scale" ? undefined : formatTime(clock.now());
  return {
    schema,
    manager,
    apiVersion: resource.apiVersion,
    subresource,
    time,
    ignored,
    keepsEntriesOnFailure: release.minor >= 37,
  };
}

/** Why the ownership of a custom object cannot be worked out: its schema has changed the type of a stored value. */
export function misfitOf(live: KubeObject | undefined, { kind }: Call): string | undefined {
  if (!live || kind.resource.schemaName) return undefined;
  return describeMismatches(live, kind.schema, { allowsDuplicates: true })?.message;
}

/**
 * Gives the writer ownership of the fields that changed. This comes before admission, whose changes belong to nobody.
 */
export function withOwnership(next: KubeObject, live: KubeObject | undefined, call: Call): Awaitable<KubeObject> {
  const write = writeOf(call);
  if (misfitOf(live, call)) return withEntries(next, untrackedEntries(live, write));
  const tracked = trackUpdate(live, next, write, converterOf(call));
  return tracked instanceof Promise
    ? tracked.then((entries) => withEntries(next, entries))
    : withEntries(next, tracked);
}

function withEntries(object: KubeObject, managedFields: KubeObject["metadata"]["managedFields"]): KubeObject {
  return managedFields === object.metadata.managedFields ? object : withMetadata(object, { managedFields });
}

/** The versions of a built-in kind are its views, which convert through what is stored. */
export function converterOf({ kind, registry }: Call): Convert {
  return (
    kind.convert ??
    (async (object, apiVersion) => {
      if (apiVersion.split("/").length > 2) throw unclassified(`unexpected GroupVersion string: ${apiVersion}`);
      const views = registry.viewsOf(storedResourceOf(kind).id);
      const viewAt = (wanted: unknown) => views.find(({ resource }) => resource.apiVersion === wanted);
      const source = viewAt(object.apiVersion) ?? kind;
      const target = viewAt(apiVersion);
      if (!target || target === source) return target && { object, schema: target.schema };
      const canonical = normalize(source, object, undefined);
      const stored = (await source.storedAs?.toStored(canonical)) ?? canonical;
      return { object: (await target.storedAs?.fromStored(stored)) ?? stored, schema: target.schema };
    })
  );
}
