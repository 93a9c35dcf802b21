import { controllerOf, type KubeObject, withMetadata } from "../../../model/meta/object.ts";
import { without } from "../../../model/values/json.ts";
import { stringifyYaml } from "../../../wire/yaml.ts";
import { type Workload, workloadResourceOf } from "../../../workloads/workload.ts";
import type { ObjectDetails } from "../../protocol.ts";
import { eventRowsOf } from "../events.ts";
import type { DashboardReader } from "../reader.ts";

const yamls = new WeakMap<object, string>();

/** Stored objects are immutable, so the YAML for each is cached. */
export function yamlFor(object: object, shown: () => unknown): string {
  const yaml = yamls.get(object) ?? stringifyYaml(shown());
  yamls.set(object, yaml);
  return yaml;
}

/** The parts that all objects' pages share. The events include those about the `related` objects. */
export function detailsOf(workload: Workload, related: readonly KubeObject[], reader: DashboardReader): ObjectDetails {
  const { namespace = "", labels = {}, annotations } = workload.metadata;
  const owner = controllerOf(workload);
  return {
    owner: owner && workloadResourceOf(owner) ? { kind: owner.kind, namespace, name: owner.name } : undefined,
    labels,
    annotations: without(annotations, "kubectl.kubernetes.io/last-applied-configuration"),
    conditions: ("conditions" in workload.status && workload.status.conditions) || [],
    events: eventRowsOf([workload, ...related], reader),
    yaml: yamlFor(workload, () => withMetadata(workload, { managedFields: undefined })),
  };
}
