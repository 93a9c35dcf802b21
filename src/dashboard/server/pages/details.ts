import { controllerOf, type KubeObject, withMetadata } from "../../../model/meta/object.ts";
import { without } from "../../../model/values/json.ts";
import { stringifyYaml } from "../../../wire/yaml.ts";
import { type Workload, workloadResourceOf } from "../../../workloads/workload.ts";
import type { Details } from "../../protocol.ts";
import { eventRowsOf } from "../events.ts";
import type { Observation } from "../reader.ts";

const yamls = new WeakMap<object, string>();

/** Objects never change, so the text that stands for one is written once. */
export function yamlFor(object: object, shown: () => unknown): string {
  const yaml = yamls.get(object) ?? stringifyYaml(shown());
  yamls.set(object, yaml);
  return yaml;
}

/** Its events are shown together with those of `related`. */
export function detailsOf(workload: Workload, related: readonly KubeObject[], seen: Observation): Details {
  const { namespace = "", labels = {}, annotations } = workload.metadata;
  const owner = controllerOf(workload);
  return {
    owner: owner && workloadResourceOf(owner) ? { kind: owner.kind, namespace, name: owner.name } : undefined,
    labels,
    annotations: without(annotations, "kubectl.kubernetes.io/last-applied-configuration"),
    conditions: ("conditions" in workload.status && workload.status.conditions) || [],
    events: eventRowsOf([workload, ...related], seen),
    yaml: yamlFor(workload, () => withMetadata(workload, { managedFields: undefined })),
  };
}
