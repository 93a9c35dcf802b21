import type { Pod } from "../model/generated/types.ts";
import { controllerOf, type KubeObject } from "../model/meta/object.ts";

/** A way to find objects without a scan. An informer builds it when it is first used, and keeps it current. */
export interface Index<T> {
  /** The part of the object that the values come from. While it is `===`, an update costs the index nothing. */
  dependsOn(object: T): unknown;
  valuesOf(object: T): readonly string[];
}

/** An index on at most one cheap value of each object. */
export function indexOn<T>(valueFor: (object: T) => string | undefined): Index<T> {
  return {
    dependsOn: valueFor,
    valuesOf(object) {
      const value = valueFor(object);
      return value === undefined ? [] : [value];
    },
  };
}

export const byNamespace = indexOn<KubeObject>(({ metadata }) => metadata.namespace ?? "");

/** Indexes pods by node name. Pods that have no node yet are under the empty string. */
export const byNode = indexOn<Pod>(({ spec }) => spec.nodeName ?? "");

export const byOwnerUid: Index<KubeObject> = {
  dependsOn: ({ metadata }) => metadata.ownerReferences,
  valuesOf: ({ metadata }) => metadata.ownerReferences?.map(({ uid }) => uid) ?? [],
};

/** Indexes the objects that have no controller by their namespace. */
export const orphansByNamespace: Index<KubeObject> = {
  dependsOn: ({ metadata }) => metadata.ownerReferences,
  valuesOf: (object) => (controllerOf(object) ? [] : [object.metadata.namespace ?? ""]),
};

export const labelIndexValue = (namespace: string | undefined, key: string, value: string) =>
  `${namespace ?? ""} ${key}=${value}`;

export const byLabel: Index<KubeObject> = {
  dependsOn: ({ metadata }) => metadata.labels,
  valuesOf: ({ metadata: { namespace, labels = {} } }) =>
    Object.entries(labels).map(([key, value]) => labelIndexValue(namespace, key, value)),
};
