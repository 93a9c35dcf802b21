// The ConfigMaps and Secrets that a pod reads, and how.

import { configMaps, secrets } from "../model/generated/resources.ts";
import type { Container, KeyToPath, PodSpec, Volume } from "../model/generated/types.ts";
import type { Resource } from "../model/meta/resource.ts";
import type { Path } from "../model/schema/decode-error.ts";

export interface Reference {
  /** ConfigMaps or Secrets. */
  readonly resource: Resource;
  readonly name: string;
  /** Undefined if it takes every key. */
  readonly keys: readonly string[] | undefined;
  readonly isOptional: boolean;
  /** Only a whole `volume` follows later changes. */
  readonly through: "env" | "envFrom" | "subPath" | "volume";
  /** From the pod's spec. */
  readonly path: Path;
}

type Source = { name?: string; optional?: boolean; key?: string; items?: readonly KeyToPath[] } | undefined;
type Use = Pick<Reference, "through" | "path"> & { readonly subPath?: string | undefined };

/** A `subPath` is one file or folder of a volume, and so only the keys that are there. */
function keysOf({ key, items }: NonNullable<Source>, subPath: string | undefined): string[] | undefined {
  if (key) return [key];
  if (!items) return subPath ? [subPath] : undefined;
  return items.filter(({ path }) => !subPath || `${path}/`.startsWith(`${subPath}/`)).map((item) => item.key);
}

function referencesTo(configMap: Source, secret: Source, { subPath, ...use }: Use): Reference[] {
  const to = (resource: Resource, source: Source): Reference[] =>
    source?.name
      ? [{ resource, name: source.name, keys: keysOf(source, subPath), isOptional: source.optional === true, ...use }]
      : [];
  return [...to(configMaps, configMap), ...to(secrets, secret)];
}

function volumeReferences({ configMap, secret, projected }: Volume, use: Use): Reference[] {
  return [
    ...referencesTo(configMap, secret && { ...secret, name: secret.secretName }, use),
    ...(projected?.sources ?? []).flatMap((source) => referencesTo(source.configMap, source.secret, use)),
  ];
}

function containerReferences({ env = [], envFrom = [], volumeMounts = [] }: Container, at: Path, spec: PodSpec) {
  return [
    ...env.flatMap(({ valueFrom: from }, index) =>
      referencesTo(from?.configMapKeyRef, from?.secretKeyRef, { through: "env", path: [...at, "env", index] }),
    ),
    ...envFrom.flatMap(({ configMapRef, secretRef }, index) =>
      referencesTo(configMapRef, secretRef, { through: "envFrom", path: [...at, "envFrom", index] }),
    ),
    ...volumeMounts.flatMap(({ name, subPath, subPathExpr }, index) => {
      const volume = (subPath || subPathExpr) && spec.volumes?.find((each) => each.name === name);
      const use: Use = {
        through: "subPath",
        path: [...at, "volumeMounts", index],
        subPath: subPath?.replace(/^\.\/|\/$/g, ""),
      };
      return volume ? volumeReferences(volume, use) : [];
    }),
  ];
}

export function referencesOf(spec: PodSpec): Reference[] {
  return [
    ...(["initContainers", "containers"] as const).flatMap((list) =>
      (spec[list] ?? []).flatMap((container, index) => containerReferences(container, [list, index], spec)),
    ),
    ...(spec.volumes ?? []).flatMap((volume, index) =>
      volumeReferences(volume, { through: "volume", path: ["volumes", index] }),
    ),
  ];
}
