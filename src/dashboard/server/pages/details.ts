import { controllerOf, type KubeObject, withMetadata } from "../../../model/meta/object.ts";
import { isJsonArray, isJsonObject, type Json, without } from "../../../model/values/json.ts";
import { valueAt } from "../../../model/values/paths.ts";
import { timeOf } from "../../../model/values/time.ts";
import { stringifyYaml } from "../../../wire/yaml.ts";
import { isWorkload } from "../../../workloads/workload.ts";
import type { CauseChain, ConditionRow, ObjectDetails } from "../../protocol.ts";
import { customKindsOf } from "../custom-kinds.ts";
import { eventRowsOf } from "../events.ts";
import type { DashboardReader } from "../reader.ts";
import { customTargetOf, findTargetOf, targetOf } from "../targets.ts";

const yamls = new WeakMap<object, string>();

/** Stored objects are immutable, so the YAML for each is cached. */
export function yamlFor(object: object, shown: () => unknown): string {
  const yaml = yamls.get(object) ?? stringifyYaml(shown());
  yamls.set(object, yaml);
  return yaml;
}

const textOf = (value: Json | undefined) => (value == null || typeof value === "object" ? "" : String(value));

/** A custom object may have anything in its status, so nothing about the form of its conditions is assumed. */
export function conditionRowsOf(object: KubeObject): ConditionRow[] {
  const conditions = valueAt(object, ["status", "conditions"]);
  const { generation = 0 } = object.metadata;
  return (isJsonArray(conditions) ? conditions : []).filter(isJsonObject).map((condition) => ({
    type: textOf(condition.type),
    status: textOf(condition.status),
    reason: textOf(condition.reason),
    message: textOf(condition.message),
    isStale: typeof condition.observedGeneration === "number" && condition.observedGeneration < generation,
  }));
}

/** The parts that all objects' pages share. The events include those about the `related` objects. */
export function detailsOf(
  object: KubeObject,
  chain: CauseChain,
  reader: DashboardReader,
  related: readonly KubeObject[] = [],
): ObjectDetails {
  const { uid, creationTimestamp, namespace, labels = {}, annotations } = object.metadata;
  const owner = controllerOf(object);
  return {
    target: isWorkload(object) ? targetOf(object) : customTargetOf(object),
    uid,
    createdAtMs: timeOf(creationTimestamp),
    chain,
    owner: owner && findTargetOf(owner, { namespace, name: owner.name }, customKindsOf(reader)),
    labels,
    annotations: without(annotations, "kubectl.kubernetes.io/last-applied-configuration"),
    conditions: conditionRowsOf(object),
    events: eventRowsOf([object, ...related], reader),
    yaml: yamlFor(object, () => withMetadata(object, { managedFields: undefined })),
  };
}
