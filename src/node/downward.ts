// The values of the downward API.
import type { Node, Pod, ResourceFieldSelector } from "../model/generated/types.ts";
import type { StringMap } from "../model/meta/object.ts";
import { compareText, own } from "../model/values/json.ts";
import { nanosOf } from "../model/values/quantity.ts";

const listed = (map: StringMap = {}) =>
  Object.entries(map)
    .sort(([a], [b]) => compareText(a, b))
    .map(([key, value]) => `${key}=${JSON.stringify(value)}`)
    .join("\n");

export function fieldValue({ metadata, spec, status }: Pod, path: string): string {
  const [, map, key = ""] = /^metadata\.(labels|annotations)\['(.*)'\]$/.exec(path) ?? [];
  if (map) return own(map === "labels" ? metadata.labels : metadata.annotations, key) ?? "";
  const fields = {
    "metadata.name": metadata.name,
    "metadata.namespace": metadata.namespace,
    "metadata.uid": metadata.uid,
    "metadata.labels": listed(metadata.labels),
    "metadata.annotations": listed(metadata.annotations),
    "spec.nodeName": spec.nodeName,
    "spec.serviceAccountName": spec.serviceAccountName,
    "status.hostIP": status.hostIP,
    "status.hostIPs": status.hostIP,
    "status.podIP": status.podIP,
    "status.podIPs": status.podIP,
  };
  return own(fields, path) ?? "";
}

/** A container's request or limit, divided and rounded up. A missing limit gives the node's allocatable amount. */
export function resourceValue(
  { spec }: Pod,
  node: Node | undefined,
  selector: ResourceFieldSelector,
  asker = "",
): string {
  const [which, name = ""] = selector.resource.split(/\.(.*)/);
  const { resources } =
    [...spec.containers, ...(spec.initContainers ?? [])].find(
      (each) => each.name === (selector.containerName || asker),
    ) ?? {};
  const amount =
    which === "limits"
      ? nanosOf(own(resources?.limits, name)) || nanosOf(own(node?.status.allocatable, name))
      : nanosOf(own(resources?.requests, name));
  const divisor = nanosOf(selector.divisor) || nanosOf("1");
  return String((amount + divisor - 1n) / divisor);
}
