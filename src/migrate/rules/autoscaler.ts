import type { Path } from "../../model/schema/decode-error.ts";
import type { Draft, Rule } from "../draft.ts";

/** Each old field of a metric's target, with the type and the field that it becomes. The first that is set decides. */
const targets = [
  ["targetAverageUtilization", "Utilization", "averageUtilization"],
  ["targetAverageValue", "AverageValue", "averageValue"],
  ["averageValue", "AverageValue", "averageValue"],
  ["targetValue", "Value", "value"],
] as const;

const METRICS = ["spec", "metrics"];

const sourcesOf = (draft: Draft, ...names: string[]): Path[] =>
  draft.itemsAt(METRICS).flatMap((metric) => names.map((name) => [...metric, name]));

/** In v2beta1, `target` named the object that a metric describes. */
function renameDescribedObject(draft: Draft): void {
  for (const source of sourcesOf(draft, "object"))
    if (draft.has([...source, "target", "kind"])) draft.rename([...source, "target"], "describedObject");
}

function nestMetrics(draft: Draft): void {
  const isFlat = /v2(alpha|beta)1$/.test(draft.apiVersion);
  if (isFlat && draft.isHidden(METRICS))
    return draft.refuse(
      "template",
      METRICS,
      "an action writes the metrics, which have a new form: migrate them by hand",
    );
  // The old form of `currentMetrics` is dropped, because the autoscaler writes its status again.
  if (isFlat && draft.has(["status", "currentMetrics"])) draft.set(["status", "currentMetrics"], []);
  for (const source of sourcesOf(draft, "resource", "containerResource", "pods", "object", "external")) {
    if (draft.isTemplate && draft.has([...source, "target"])) continue;
    draft.nest(source, "metricName", "metric", "name");
    draft.nest(source, "selector", "metric", "selector");
    draft.nest(source, "metricSelector", "metric", "selector");
    const given = targets.filter(([old]) => draft.has([...source, old]));
    const [first] = given;
    if (first) draft.set([...source, "target", "type"], first[1], { before: first[0] });
    for (const [old, , field] of given) draft.nest(source, old, "target", field);
  }
}

export const autoscalerV2Stages: readonly Rule[] = [renameDescribedObject, nestMetrics];

/** Migrates an autoscaler from extensions/v1beta1 to autoscaling/v1. */
export function migrateFirstAutoscaler(draft: Draft): void {
  const percentage = ["spec", "cpuUtilization", "targetPercentage"];
  const value = draft.at(percentage);
  if (typeof value === "number") {
    draft.remove(["spec", "cpuUtilization"]);
    draft.set(["spec", "targetCPUUtilizationPercentage"], value, { before: "cpuUtilization" });
  }
  draft.remove(["spec", "scaleRef", "subresource"]);
  draft.rename(["spec", "scaleRef"], "scaleTargetRef");
}
