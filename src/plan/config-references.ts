// The ConfigMaps and Secrets that a pod reads, and how.

import { configMaps, secrets } from "../model/generated/resources.ts";
import type { Container, KeyToPath, PodSpec, Volume } from "../model/generated/types.ts";
import type { Resource } from "../model/meta/resource.ts";
import type { Path } from "../model/schema/decode-error.ts";

export interface ConfigReference {
  /** The resource is `configMaps` or `secrets`. */
  readonly resource: Resource;
  readonly name: string;
  /** The keys that the pod reads. Undefined if it reads all of them. */
  readonly keys: readonly string[] | undefined;
  readonly isOptional: boolean;
  /** How the pod reads the object. A running pod sees later changes only through a whole `volume`. */
  readonly through: "env" | "envFrom" | "subPath" | "volume";
  /** The path of the reference, relative to the pod's spec. */
  readonly path: Path;
}

type KeySource = { name?: string; optional?: boolean; key?: string; items?: readonly KeyToPath[] } | undefined;
type ReferenceUse = Pick<ConfigReference, "through" | "path"> & { readonly subPath?: string | undefined };

/** The keys that a reference reads. A `subPath` mounts one file or folder of a volume, and only the keys in it. */
function keysOf({ key, items }: NonNullable<KeySource>, subPath: string | undefined): string[] | undefined {
  if (key) return [key];
  if (!items) return subPath ? [subPath] : undefined;
  return items.filter(({ path }) => !subPath || `${path}/`.startsWith(`${subPath}/`)).map((item) => item.key);
}

function referencesTo(configMap: KeySource, secret: KeySource, { subPath, ...use }: ReferenceUse): ConfigReference[] {
  const to = (resource: Resource, source: KeySource): ConfigReference[] =>
    source?.name
      ? [{ resource, name: source.name, keys: keysOf(source, subPath), isOptional: source.optional === true, ...use }]
      : [];
  return [...to(configMaps, configMap), ...to(secrets, secret)];
}

function volumeReferences({ configMap, secret, projected }: Volume, use: ReferenceUse): ConfigReference[] {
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
      const use: ReferenceUse = {
        through: "subPath",
        path: [...at, "volumeMounts", index],
        subPath: subPath?.replace(/^\.\/|\/$/g, ""),
      };
      return volume ? volumeReferences(volume, use) : [];
    }),
  ];
}

export function configReferencesOf(spec: PodSpec): ConfigReference[] {
  return [
    ...(["initContainers", "containers"] as const).flatMap((list) =>
      (spec[list] ?? []).flatMap((container, index) => containerReferences(container, [list, index], spec)),
    ),
    ...(spec.volumes ?? []).flatMap((volume, index) =>
      volumeReferences(volume, { through: "volume", path: ["volumes", index] }),
    ),
  ];
}
