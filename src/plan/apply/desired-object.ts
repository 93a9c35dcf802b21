import {
  customResourceDefinitions,
  limitRanges,
  namespaces,
  priorityClasses,
  resourceQuotas,
  runtimeClasses,
  serviceAccounts,
  storageClasses,
} from "../../model/generated/resources.ts";
import type { Resource } from "../../model/meta/resource.ts";
import { isOfResource } from "../../workloads/group-kind.ts";
import { nameOf, namespaceOf, type RootManifest } from "../deployers/root.ts";
import { objectIdOf } from "../object-id.ts";

/** A manifest, with its resource and its namespace resolved. */
export interface DesiredObject {
  readonly manifest: RootManifest;
  /** The resource is undefined if the cluster does not serve the kind in this API version. */
  readonly resource: Resource | undefined;
  readonly kind: string;
  readonly name: string;
  readonly namespace: string | undefined;
  /** The object's `objectIdOf`, which is the same in every API version. */
  readonly id: string;
}

export function desiredObjectOf(manifest: RootManifest, served: readonly Resource[]): DesiredObject {
  const { apiVersion, kind } = manifest.object;
  const versions = served.filter((each) => isOfResource(manifest.object, each));
  const resource = served.find((each) => each.apiVersion === apiVersion && each.kind === kind);
  const name = nameOf(manifest);
  const namespace = versions[0]?.namespaced === false ? undefined : namespaceOf(manifest);
  return { manifest, resource, kind, name, namespace, id: objectIdOf(manifest.object, { namespace, name }) };
}

const definitionResources = [namespaces, customResourceDefinitions];
const policyResources = [priorityClasses, runtimeClasses, storageClasses, serviceAccounts, limitRanges, resourceQuotas];

/** Objects are applied in phases, so that a namespace or a quota exists before the objects that it governs. */
export const applyPhases = ["definitions", "policies", "rest"] as const;
export type ApplyPhase = (typeof applyPhases)[number];

export function applyPhaseOf({ object }: RootManifest): ApplyPhase {
  const isOneOf = (resources: readonly Resource[]) => resources.some((resource) => isOfResource(object, resource));
  if (isOneOf(definitionResources)) return "definitions";
  return isOneOf(policyResources) ? "policies" : "rest";
}
