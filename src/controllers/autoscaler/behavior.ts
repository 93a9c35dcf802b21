// How fast an autoscaler may follow its metrics: stabilization windows, rate policies and bounds.
import type { HorizontalPodAutoscalerSpec, HPAScalingRules } from "../../model/generated/types.ts";
import { sumOf } from "../shared/lists.ts";

const DOWN_WINDOW_SECONDS = 300;
/** How long an autoscaler keeps its history: the longest stabilization window that validation allows. */
export const HISTORY_MS = 3_600_000;

export interface ScalingHistory {
  readonly recommendations: readonly { readonly atMs: number; readonly replicas: number }[];
  readonly changes: readonly { readonly atMs: number; readonly by: number }[];
}

export type ConditionText = readonly [reason: string, message: string];

/**
 * Applies the stabilization windows. The count falls no lower than the highest recent recommendation, and rises no
 * higher than the lowest.
 */
export function stabilize(
  { behavior }: HorizontalPodAutoscalerSpec,
  current: number,
  wanted: number,
  history: ScalingHistory,
  nowMs: number,
): { replicas: number; condition: ConditionText } {
  const within = (seconds: number) =>
    history.recommendations.filter(({ atMs }) => atMs > nowMs - seconds * 1000).map(({ replicas }) => replicas);
  const highest = Math.max(wanted, ...within(behavior?.scaleDown?.stabilizationWindowSeconds ?? DOWN_WINDOW_SECONDS));
  const lowest = Math.min(wanted, ...within(behavior?.scaleUp?.stabilizationWindowSeconds ?? 0));
  const replicas = behavior ? Math.min(Math.max(current, lowest), highest) : highest;
  if (replicas === wanted)
    return { replicas, condition: ["ReadyForNewScale", "recommended size matches current size"] };
  const [direction, comparison, extreme] =
    replicas < wanted ? ["Up", "lower", "lowest"] : ["Down", "higher", "highest"];
  const message = `recent recommendations were ${comparison} than current one, applying the ${extreme} recent recommendation`;
  return { replicas, condition: [`Scale${direction}Stabilized`, message] };
}

/**
 * The furthest count that the scaling policies allow. At 10 replicas, 2 of them added within the period, `Percent: 100`
 * allows (10 - 2) × 2 = 16 and `Pods: 4` allows 12.
 */
export function rateLimit(
  { policies = [], selectPolicy }: HPAScalingRules,
  sign: 1 | -1,
  current: number,
  { changes }: ScalingHistory,
  nowMs: number,
): number {
  if (selectPolicy === "Disabled") return current;
  const limits = policies.map(({ type, value, periodSeconds }) => {
    const start =
      current -
      sumOf(
        changes.filter(({ atMs }) => atMs > nowMs - periodSeconds * 1000),
        ({ by }) => by,
      );
    if (type === "Pods") return sign * (start + sign * value);
    return sign * (sign > 0 ? Math.ceil : Math.floor)((start * (100 + sign * value)) / 100);
  });
  return sign * Math.max((selectPolicy === "Min" ? Math.min : Math.max)(...limits), sign * current);
}

/** Applies the rate limits and the minimum and maximum. The result has a condition only if one of them applied. */
export function applyLimits(
  spec: HorizontalPodAutoscalerSpec,
  current: number,
  wanted: number,
  history: ScalingHistory,
  nowMs: number,
): { replicas: number; condition?: ConditionText } {
  const { behavior, minReplicas = 1, maxReplicas } = spec;
  const fastestUp = behavior?.scaleUp
    ? rateLimit(behavior.scaleUp, 1, current, history, nowMs)
    : Math.max(2 * current, 4);
  const fastestDown = behavior?.scaleDown ? rateLimit(behavior.scaleDown, -1, current, history, nowMs) : 0;
  const limited = (replicas: number, reason: string, how: string) => ({
    replicas,
    condition: [reason, `the desired replica count is ${how}`] as const,
  });
  if (wanted > fastestUp && fastestUp < maxReplicas)
    return limited(fastestUp, "ScaleUpLimit", "increasing faster than the maximum scale rate");
  if (wanted > maxReplicas) return limited(maxReplicas, "TooManyReplicas", "more than the maximum replica count");
  if (wanted < fastestDown && fastestDown > minReplicas)
    return limited(fastestDown, "ScaleDownLimit", "decreasing faster than the maximum scale rate");
  return wanted < minReplicas
    ? limited(minReplicas, "TooFewReplicas", "less than the minimum replica count")
    : { replicas: wanted };
}
