import type { Path } from "../../model/schema/decode-error.ts";
import type { MigrationRule, ObjectMigration } from "../object-migration.ts";

/** Each old field of a metric's target, with the type and the field that it becomes. The first that is set decides. */
const targets = [
  ["targetAverageUtilization", "Utilization", "averageUtilization"],
  ["targetAverageValue", "AverageValue", "averageValue"],
  ["averageValue", "AverageValue", "averageValue"],
  ["targetValue", "Value", "value"],
] as const;

const METRICS = ["spec", "metrics"];

const sourcesOf = (migration: ObjectMigration, ...names: string[]): Path[] =>
  migration.itemsAt(METRICS).flatMap((metric) => names.map((name) => [...metric, name]));

/** In v2beta1, `target` named the object that a metric describes. */
function renameDescribedObject(migration: ObjectMigration): void {
  for (const source of sourcesOf(migration, "object"))
    if (migration.has([...source, "target", "kind"])) migration.rename([...source, "target"], "describedObject");
}

function nestMetrics(migration: ObjectMigration): void {
  const isFlat = /v2(alpha|beta)1$/.test(migration.apiVersion);
  if (isFlat && migration.isWrittenByAction(METRICS))
    return migration.refuse(
      "template",
      METRICS,
      "an action writes the metrics, which have a new form: migrate them by hand",
    );
  // The old form of `currentMetrics` is dropped, because the autoscaler writes its status again.
  if (isFlat && migration.has(["status", "currentMetrics"])) migration.set(["status", "currentMetrics"], []);
  for (const source of sourcesOf(migration, "resource", "containerResource", "pods", "object", "external")) {
    if (migration.isTemplate && migration.has([...source, "target"])) continue;
    migration.nest(source, "metricName", "metric", "name");
    migration.nest(source, "selector", "metric", "selector");
    migration.nest(source, "metricSelector", "metric", "selector");
    const given = targets.filter(([old]) => migration.has([...source, old]));
    const [first] = given;
    if (first) migration.set([...source, "target", "type"], first[1], { before: first[0] });
    for (const [old, , field] of given) migration.nest(source, old, "target", field);
  }
}

export const autoscalerV2Stages: readonly MigrationRule[] = [renameDescribedObject, nestMetrics];

/** Migrates an autoscaler from extensions/v1beta1 to autoscaling/v1. */
export function migrateFirstAutoscaler(migration: ObjectMigration): void {
  const percentage = ["spec", "cpuUtilization", "targetPercentage"];
  const value = migration.at(percentage);
  if (typeof value === "number") {
    migration.remove(["spec", "cpuUtilization"]);
    migration.set(["spec", "targetCPUUtilizationPercentage"], value, { before: "cpuUtilization" });
  }
  migration.remove(["spec", "scaleRef", "subresource"]);
  migration.rename(["spec", "scaleRef"], "scaleTargetRef");
}
