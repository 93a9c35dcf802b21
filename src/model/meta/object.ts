import type { ObjectMeta, OwnerReference } from "../generated/types.ts";

export type Int64 = number | bigint;
export type IntOrString = number | string;
export type StringMap = { readonly [key: string]: string };
export type ResourceList = StringMap;

/** Metadata once the server has filled it in. */
export type Metadata = ObjectMeta & {
  readonly name: string;
  readonly uid: string;
  readonly resourceVersion: string;
  readonly creationTimestamp: string;
};

/** Any stored object. Objects are immutable and shared: a change is a new object that reuses what it can. */
export type KubeObject = {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: Metadata;
};

/** An object as its author writes it, before the server fills in the rest. */
export type Draft<T> = T extends readonly (infer Item)[]
  ? readonly Draft<Item>[]
  : T extends object
    ? string extends keyof T
      ? T
      : { readonly [K in keyof T]?: Draft<T[K]> }
    : T;

export interface ObjectName {
  readonly name: string;
  readonly namespace?: string | undefined;
}

/** The last key is cached, because one write asks for it a dozen times and a map hashes each new string again. */
const latest: { namespace: string; name: string; key: string } = { namespace: "", name: "", key: "" };

/** `namespace/name`, or the name alone. Keys sort in the order that lists are served in. */
export function keyOf({ namespace, name }: ObjectName): string {
  if (!namespace) return name;
  if (name !== latest.name || namespace !== latest.namespace) {
    latest.namespace = namespace;
    latest.name = name;
    latest.key = `${namespace}/${name}`;
  }
  return latest.key;
}

export function nameOfKey(key: string): ObjectName {
  const slash = key.indexOf("/");
  if (slash < 0) return { name: key };
  latest.namespace = key.slice(0, slash);
  latest.name = key.slice(slash + 1);
  latest.key = key;
  return { namespace: latest.namespace, name: latest.name };
}

export function revisionOf(object: { readonly metadata: ObjectMeta }): number {
  return Number(object.metadata.resourceVersion ?? 0);
}

export function isDeleting(object: { readonly metadata: ObjectMeta }): boolean {
  return object.metadata.deletionTimestamp !== undefined;
}

export function withMetadata<T extends { readonly metadata: ObjectMeta }>(object: T, changes: ObjectMeta): T {
  // Every write comes through here, and on objects of many shapes a spread is several times slower than `assign`.
  return Object.assign({}, object, { metadata: Object.assign({}, object.metadata, changes) });
}

export function hasFinalizer(object: KubeObject, finalizer: string): boolean {
  return object.metadata.finalizers?.includes(finalizer) ?? false;
}

export function withoutFinalizer<T extends KubeObject>(object: T, finalizer: string): T {
  return withMetadata(object, { finalizers: object.metadata.finalizers?.filter((each) => each !== finalizer) });
}

export function controllerOf(object: { readonly metadata: ObjectMeta }): OwnerReference | undefined {
  return object.metadata.ownerReferences?.find((owner) => owner.controller);
}

export function controllerReferenceTo({ apiVersion, kind, metadata: { name, uid } }: KubeObject): OwnerReference {
  return { apiVersion, kind, name, uid, controller: true, blockOwnerDeletion: true };
}

/** Resolves `3` or `"25%"` against a total. */
export function resolveCount(value: IntOrString, total: number, round: "up" | "down"): number {
  if (typeof value === "number") return value;
  const share = (Number.parseInt(value, 10) * total) / 100;
  return round === "up" ? Math.ceil(share) : Math.floor(share);
}

/** An owner in a namespace controls nothing outside it. */
export function isControlledBy(object: KubeObject, { metadata: { uid, namespace } }: KubeObject): boolean {
  return controllerOf(object)?.uid === uid && (!namespace || object.metadata.namespace === namespace);
}
