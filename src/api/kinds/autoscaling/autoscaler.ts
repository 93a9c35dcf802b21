import { horizontalPodAutoscalers } from "../../../model/generated/resources.ts";
import type {
  HorizontalPodAutoscaler,
  HorizontalPodAutoscalerBehavior,
  HPAScalingRules,
  MetricSpec,
  MetricStatus,
} from "../../../model/generated/types.ts";
import { withDefaults } from "../../../model/schema/canonical.ts";
import { ageColumn, nameColumn } from "../../columns.ts";
import { type Column, defineKind, specChanged, statusSubresource } from "../../kind.ts";
import { filling, withChanges } from "../defaults.ts";
import { validateAutoscaler, validateAutoscalerStatus } from "./validation.ts";

export const cpuMetric = (averageUtilization = 80): MetricSpec => ({
  type: "Resource",
  resource: { name: "cpu", target: { type: "Utilization", averageUtilization } },
});

const doubling = { type: "Percent", value: 100, periodSeconds: 15 };
const scaleUp: HPAScalingRules = {
  stabilizationWindowSeconds: 0,
  selectPolicy: "Max",
  policies: [{ type: "Pods", value: 4, periodSeconds: 15 }, doubling],
};
const scaleDown: HPAScalingRules = { selectPolicy: "Max", policies: [doubling] };

export function defaultBehavior(behavior: HorizontalPodAutoscalerBehavior): HorizontalPodAutoscalerBehavior {
  return withChanges(behavior, {
    scaleUp: withDefaults(behavior.scaleUp ?? {}, scaleUp),
    scaleDown: withDefaults(behavior.scaleDown ?? {}, scaleDown),
  });
}

function targetOf(
  { external, pods, object, resource, containerResource }: MetricSpec,
  status: MetricStatus | undefined,
): string {
  const versus = (current: string | undefined, target: string | undefined) =>
    `${current ?? "<unknown>"}/${target ?? "<nil>"}`;
  if (pods) return versus(status?.pods && (status.pods.current.averageValue ?? "<nil>"), pods.target.averageValue);
  const outside = external ?? object;
  if (outside) {
    const { value, averageValue } = outside.target;
    const current = (status?.external ?? status?.object)?.current;
    return averageValue ? `${versus(current?.averageValue, averageValue)} (avg)` : versus(current?.value, value);
  }
  const usage = resource ?? containerResource;
  if (!usage) return "<unknown type>";
  const { averageValue, averageUtilization } = usage.target;
  const current = (status?.resource ?? status?.containerResource)?.current;
  if (averageValue) return `${usage.name}: ${versus(current?.averageValue, averageValue)}`;
  const percent = (value: number | undefined) => (value === undefined ? undefined : `${value}%`);
  return `${usage.name}: ${versus(percent(current?.averageUtilization), percent(averageUtilization) ?? "<auto>")}`;
}

function targetsOf({ spec: { metrics = [] }, status }: HorizontalPodAutoscaler): string {
  const shown = metrics
    .slice(0, 2)
    .map((metric, index) => targetOf(metric, status.currentMetrics?.[index]))
    .join(", ");
  return metrics.length > 2 ? `${shown} + ${metrics.length - 2} more...` : shown || "<none>";
}

export const autoscalerColumns: readonly Column<HorizontalPodAutoscaler>[] = [
  nameColumn,
  { name: "Reference", cell: ({ spec: { scaleTargetRef } }) => `${scaleTargetRef.kind}/${scaleTargetRef.name}` },
  { name: "Targets", cell: targetsOf },
  { name: "MinPods", cell: ({ spec }) => `${spec.minReplicas}` },
  { name: "MaxPods", cell: ({ spec }) => spec.maxReplicas },
  { name: "Replicas", cell: ({ status }) => status.currentReplicas ?? 0 },
  ageColumn,
];

export const autoscalerKind = defineKind<HorizontalPodAutoscaler>({
  resource: horizontalPodAutoscalers,
  defaults: {
    HorizontalPodAutoscalerSpec: filling({ minReplicas: 1, metrics: [cpuMetric()] }),
    HorizontalPodAutoscalerBehavior: defaultBehavior,
  },
  validate: validateAutoscaler,
  hints: { "spec.targetCPUUtilizationPercentage": "that field is of autoscaling/v1; in v2, use spec.metrics" },
  subresources: { status: statusSubresource<HorizontalPodAutoscaler>({ validate: validateAutoscalerStatus }) },
  columns: autoscalerColumns,
  byRelease: (release) => (release.isOn("HPAGeneration") ? { isNewGeneration: specChanged } : {}),
});
