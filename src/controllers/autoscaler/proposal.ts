// How many replicas one metric asks for.

import type {
  HorizontalPodAutoscalerBehavior,
  HPAScalingRules,
  MetricSpec,
  MetricStatus,
  MetricTarget,
  Pod,
} from "../../model/generated/types.ts";
import type { PodMetrics } from "../../model/kinds/metrics.ts";
import { isPodReady, isSidecar } from "../../model/kinds/pods.ts";
import { isDeleting } from "../../model/meta/object.ts";
import type { Release } from "../../model/release/release.ts";
import { own } from "../../model/values/json.ts";
import { formatQuantity, milliOf, nanosOf } from "../../model/values/quantity.ts";
import { sumOf } from "../shared/lists.ts";
import { dumpSelector } from "../shared/selector-dump.ts";

const TOLERANCE = 0.1;

/** How far usage may stray from its target, as a share of it, before the count changes. */
const toleranceOf = (rules: HPAScalingRules | undefined) =>
  rules?.tolerance === undefined ? TOLERANCE : Number(nanosOf(rules.tolerance)) / 1e9;

export interface MetricInputs {
  readonly namespace: string | undefined;
  readonly release: Release;
  readonly behavior: HorizontalPodAutoscalerBehavior | undefined;
  readonly replicas: number;
  readonly pods: readonly Pod[];
  /** The metrics keyed by pod name, or the error that explains why there are none. */
  readonly metrics: ReadonlyMap<string, PodMetrics> | string;
}

export type ReplicaProposal =
  | { readonly replicas: number; readonly status: MetricStatus; readonly description: string }
  | { readonly error: string; readonly reason: string; readonly summary: string };

/** A pod's usage and request, in thousandths. A pod that is unready or unmeasured has no usage. */
interface PodUsage {
  readonly usage: number | undefined;
  readonly request: number;
  readonly isUnready: boolean;
}

/**
 * The replica count for a target. 4 pods at 90% against a target of 60% ask for ceil(4 × 1.5) = 6. Pods with no usage
 * are then assumed to have whichever usage opposes the change. If that reverses the change or brings it within 10%, the
 * count stays.
 */
export function replicasFor(
  usages: readonly PodUsage[],
  target: MetricTarget,
  current: number,
  behavior?: HorizontalPodAutoscalerBehavior,
): number {
  const { averageUtilization } = target;
  const ratioOf = (counted: readonly PodUsage[]) => {
    const used = sumOf(counted, ({ usage }) => usage);
    if (averageUtilization === undefined) return Math.floor(used / counted.length) / milliOf(target.averageValue);
    return Math.floor((100 * used) / sumOf(counted, ({ request }) => request)) / averageUtilization;
  };
  const measured = usages.filter(({ usage }) => usage !== undefined);
  const ratio = ratioOf(measured);
  const assumed = usages
    .filter(({ usage, isUnready }) => usage === undefined && (ratio > 1 || !isUnready))
    .map((podUsage) => {
      const full =
        averageUtilization === undefined
          ? milliOf(target.averageValue)
          : (podUsage.request * Math.max(averageUtilization, 100)) / 100;
      return { ...podUsage, usage: ratio > 1 ? 0 : full };
    });
  const adjustedRatio = ratioOf([...measured, ...assumed]);
  if (
    (adjustedRatio >= 1 - toleranceOf(behavior?.scaleDown) && adjustedRatio <= 1 + toleranceOf(behavior?.scaleUp)) ||
    ratio > 1 !== adjustedRatio > 1
  )
    return current;
  const replicas = Math.ceil(adjustedRatio * (measured.length + assumed.length));
  return assumed.length > 0 && replicas > current !== adjustedRatio > 1 ? current : replicas;
}

function podUsagesOf(
  { pods, metrics }: MetricInputs,
  name: string,
  container: string | undefined,
  needsRequests: boolean,
): PodUsage[] | string {
  const unavailable = `unable to get metrics for resource ${name}`;
  if (typeof metrics === "string")
    return `${unavailable}: unable to fetch metrics from resource metrics API: ${metrics}`;
  if (metrics.size === 0) return `${unavailable}: no metrics returned from resource metrics API`;
  const isWanted = (each: { name: string }) => !container || each.name === container;
  const usages: PodUsage[] = [];
  for (const pod of pods.filter((each) => !isDeleting(each) && each.status.phase !== "Failed")) {
    const { containers, initContainers = [], resources } = pod.spec;
    const running = [...containers, ...initContainers.filter(isSidecar)].filter(isWanted);
    const podRequest = container ? undefined : own(resources?.requests, name);
    const withoutRequest = needsRequests && !podRequest && running.find((each) => !own(each.resources.requests, name));
    if (withoutRequest)
      return `missing request for ${name} in container ${withoutRequest.name} of Pod ${pod.metadata.name}`;
    const request = podRequest
      ? milliOf(podRequest)
      : sumOf(running, (each) => milliOf(own(each.resources.requests, name)));
    const samples = metrics.get(pod.metadata.name)?.containers.filter(isWanted);
    // The CPU that a pod uses while it starts says nothing about its load.
    const isUnready = pod.status.phase === "Pending" || (name === "cpu" && samples !== undefined && !isPodReady(pod));
    usages.push({
      request,
      isUnready,
      usage: samples && !isUnready ? sumOf(samples, ({ usage }) => milliOf(own(usage, name))) : undefined,
    });
  }
  return usages.some(({ usage }) => usage !== undefined)
    ? usages
    : "did not receive metrics for targeted pods (pods might be unready)";
}

/** The errors that upstream reports when no adapter serves custom or external metrics. */
function missingAdapterError({ pods, object, external }: MetricSpec, { namespace, release }: MetricInputs) {
  const name = (pods ?? object ?? external)?.metric.name;
  if (external) {
    const cause = `the server could not find the requested resource (get ${name}.external.metrics.k8s.io)`;
    return {
      error: `unable to get external metric ${namespace}/${name}/${dumpSelector(external.metric.selector)}: unable to fetch metrics from external metrics API: ${cause}`,
      summary: `failed to get ${name} external metric value: failed to get external metric ${name}`,
    };
  }
  const { kind, name: objectName } = object?.describedObject ?? {};
  const ofObject =
    release.minor >= 37 ? ` on ${kind} ${namespace}/${objectName}: ` : `: ${kind} on ${namespace} ${objectName}/`;
  const subject = object ? ofObject : ": ";
  return {
    error: `unable to get metric ${name}${subject}unable to fetch metrics from custom metrics API: no custom metrics API (custom.metrics.k8s.io) registered`,
    summary: object
      ? `failed to get object metric value: failed to get ${name} object metric`
      : "failed to get pods metric value",
  };
}

export function propose(metric: MetricSpec, inputs: MetricInputs): ReplicaProposal {
  const { type, resource, containerResource } = metric;
  const reason = `FailedGet${type}Metric`;
  const source = resource ?? containerResource;
  if (!source) return { reason, ...missingAdapterError(metric, inputs) };
  const { name, target } = source;
  const container = containerResource?.container;
  const isUtilization = target.averageUtilization !== undefined;
  const usages = podUsagesOf(inputs, name, container, isUtilization);
  const subject = `${name} ${container ? "container " : ""}resource`;
  if (typeof usages === "string") {
    return {
      reason,
      error: `failed to get ${name} ${isUtilization ? "utilization" : "usage"}: ${usages}`,
      summary: `failed to get ${subject} metric value`,
    };
  }
  const measured = usages.filter(({ usage }) => usage !== undefined);
  const used = sumOf(measured, ({ usage }) => usage);
  const current = {
    averageValue: formatQuantity({ nanos: BigInt(Math.floor(used / measured.length)) * 1_000_000n, format: "decimal" }),
    averageUtilization: isUtilization
      ? Math.floor(
          (100 * used) /
            Math.max(
              sumOf(measured, ({ request }) => request),
              1,
            ),
        )
      : undefined,
  };
  return {
    replicas: replicasFor(usages, target, inputs.replicas, inputs.behavior),
    status: container
      ? { type, containerResource: { name, current, container } }
      : { type, resource: { name, current } },
    description: isUtilization ? `${subject} utilization (percentage of request)` : subject,
  };
}
