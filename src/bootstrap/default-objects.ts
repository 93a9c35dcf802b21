// The roles, flow-control objects and APIServices that every cluster has.

import generated from "../model/generated/default-objects.json" with { type: "json" };
import type { Condition } from "../model/generated/types.ts";
import { type Random, randomUid } from "../model/interfaces/random.ts";
import { type Draft, type KubeObject, withMetadata } from "../model/meta/object.ts";
import type { Resource } from "../model/meta/resource.ts";
import type { Release } from "../model/release/release.ts";
import { existsIn, factsIn, type Versioned } from "../model/release/versioned.ts";
import { formatTime } from "../model/values/time.ts";
import type { Snapshot } from "../store/store.ts";

type DefaultObject = KubeObject & { readonly status?: { readonly conditions?: readonly Condition[] } };

const superset = Object.values(generated) as unknown as readonly Versioned<DefaultObject>[];

export function defaultObjectsOf({ minor, resources }: Release): (readonly [Resource, readonly DefaultObject[]])[] {
  const objects = superset.filter((object) => existsIn(object, minor)).map((object) => factsIn(object, minor));
  return resources
    .map((resource) => [resource, objects.filter(({ kind }) => kind === resource.kind)] as const)
    .filter(([, ofKind]) => ofKind.length > 0);
}

function stamped(object: DefaultObject, uid: string, revision: number, time: string): DefaultObject {
  const managedFields = object.metadata.managedFields?.map((entry) => ({ ...entry, time }));
  const result = withMetadata(object, {
    uid,
    resourceVersion: String(revision),
    creationTimestamp: time,
    managedFields,
  });
  const conditions = object.status?.conditions?.map((condition) => ({ ...condition, lastTransitionTime: time }));
  return conditions ? { ...result, status: { conditions } } : result;
}

/** `view`, `edit` and `admin` have no rules until a controller gives them some. */
function unaggregated(object: DefaultObject): DefaultObject {
  if (!("aggregationRule" in object)) return object;
  const managedFields = object.metadata.managedFields?.filter(({ operation }) => operation !== "Apply");
  return withMetadata({ ...object, rules: null }, { managedFields });
}

/** The default objects as a snapshot. They are recorded as upstream stores them, so they need not pass the pipeline. */
export function firstSnapshot(release: Release, nowMs: number, random: Random, aggregatesRoles: boolean): Snapshot {
  const time = formatTime(nowMs);
  let revision = 1;
  const entries = defaultObjectsOf(release).map(
    ([{ id }, ofKind]) =>
      [
        id,
        ofKind.map((object) =>
          stamped(aggregatesRoles ? object : unaggregated(object), randomUid(random), ++revision, time),
        ),
      ] as const,
  );
  return { objects: new Map(entries), revision };
}

/** A default object as a request would send it, without the fields that the server sets. */
export function draftOf({
  metadata: { name, namespace, labels, annotations },
  status: _,
  ...rest
}: Draft<DefaultObject> & { metadata: object }) {
  // A controller fills in an aggregated role, and owns its rules.
  const rules = "aggregationRule" in rest ? { rules: undefined } : undefined;
  return { ...rest, ...rules, metadata: { name, namespace, labels, annotations } };
}
