import type { Manifest } from "../../manifests/index.ts";
import type { Resource } from "../../model/meta/resource.ts";
import { isJsonObject } from "../../model/values/json.ts";
import { isOfResource } from "../../workloads/group-kind.ts";
import { objectIdOf } from "../object-id.ts";

/** An object of a change, and where it belongs. */
export interface Item {
  readonly manifest: Manifest;
  /** Undefined if the cluster has no such kind. */
  readonly resource: Resource | undefined;
  readonly kind: string;
  readonly name: string;
  readonly namespace: string | undefined;
  /** The same in every API version. */
  readonly id: string;
}

export function metadataText({ object: { metadata } }: Manifest, key: string): string | undefined {
  const value = isJsonObject(metadata) ? metadata[key] : undefined;
  return typeof value === "string" && value !== "" ? value : undefined;
}

export function itemOf(manifest: Manifest, served: readonly Resource[], defaultNamespace: string): Item {
  const { apiVersion, kind } = manifest.object;
  const versions = served.filter((each) => isOfResource(manifest.object, each));
  const resource = served.find((each) => each.apiVersion === apiVersion && each.kind === kind);
  const name = metadataText(manifest, "name") ?? metadataText(manifest, "generateName") ?? "";
  const isNamespaced = versions[0]?.namespaced ?? true;
  const namespace = isNamespaced ? (metadataText(manifest, "namespace") ?? defaultNamespace) : undefined;
  return { manifest, resource, kind, name, namespace, id: objectIdOf(manifest.object, { namespace, name }) };
}

const policyKinds = ["PriorityClass", "RuntimeClass", "StorageClass", "ServiceAccount", "LimitRange", "ResourceQuota"];

/** Objects are applied in waves, so that what others cannot be made without is there first. */
export type Wave = "definitions" | "policies" | "rest";

export function waveOf({ object: { kind } }: Manifest): Wave {
  if (kind === "Namespace" || kind === "CustomResourceDefinition") return "definitions";
  return policyKinds.includes(kind) ? "policies" : "rest";
}
