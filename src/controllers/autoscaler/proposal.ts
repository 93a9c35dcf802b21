// How many replicas one metric asks for.
import type { MetricSpec, MetricStatus, MetricTarget, Pod } from "../../model/generated/types.ts";
import type { PodMetrics } from "../../model/kinds/metrics.ts";
import { isPodReady, isSidecar } from "../../model/kinds/pods.ts";
import { isDeleting } from "../../model/meta/object.ts";
import { own } from "../../model/values/json.ts";
import { formatQuantity, milliOf } from "../../model/values/quantity.ts";
import { sumOf } from "../shared/lists.ts";
import { dumpSelector } from "../shared/selector-dump.ts";

const TOLERANCE = 0.1;

export interface Load {
  readonly namespace: string | undefined;
  readonly replicas: number;
  readonly pods: readonly Pod[];
  /** By pod name, or why there are none. */
  readonly metrics: ReadonlyMap<string, PodMetrics> | string;
}

export type Proposal =
  | { readonly replicas: number; readonly status: MetricStatus; readonly description: string }
  | { readonly error: string; readonly reason: string; readonly summary: string };

/** In thousandths. A pod that is unready or unmeasured has no usage. */
interface Reading {
  readonly usage: number | undefined;
  readonly request: number;
  readonly isUnready: boolean;
}

/**
 * 4 pods at 90% against a target of 60% ask for ceil(4 × 1.5) = 6. Pods with no reading are then counted in the way
 * that argues against the change, and if that reverses it or brings it within 10%, nothing changes.
 */
export function replicasFor(readings: readonly Reading[], target: MetricTarget, current: number): number {
  const { averageUtilization } = target;
  const ratioOf = (counted: readonly Reading[]) => {
    const used = sumOf(counted, ({ usage }) => usage);
    if (averageUtilization === undefined) return Math.floor(used / counted.length) / milliOf(target.averageValue);
    return Math.floor((100 * used) / sumOf(counted, ({ request }) => request)) / averageUtilization;
  };
  const measured = readings.filter(({ usage }) => usage !== undefined);
  const ratio = ratioOf(measured);
  const assumed = readings
    .filter(({ usage, isUnready }) => usage === undefined && (ratio > 1 || !isUnready))
    .map((reading) => {
      const full =
        averageUtilization === undefined
          ? milliOf(target.averageValue)
          : (reading.request * Math.max(averageUtilization, 100)) / 100;
      return { ...reading, usage: ratio > 1 ? 0 : full };
    });
  const cautious = ratioOf([...measured, ...assumed]);
  if ((cautious >= 1 - TOLERANCE && cautious <= 1 + TOLERANCE) || ratio > 1 !== cautious > 1) return current;
  const replicas = Math.ceil(cautious * (measured.length + assumed.length));
  return assumed.length > 0 && replicas > current !== cautious > 1 ? current : replicas;
}

function readingsOf(
  { pods, metrics }: Load,
  name: string,
  container: string | undefined,
  needsRequests: boolean,
): Reading[] | string {
  const unavailable = `unable to get metrics for resource ${name}`;
  if (typeof metrics === "string")
    return `${unavailable}: unable to fetch metrics from resource metrics API: ${metrics}`;
  if (metrics.size === 0) return `${unavailable}: no metrics returned from resource metrics API`;
  const isWanted = (each: { name: string }) => !container || each.name === container;
  const readings: Reading[] = [];
  for (const pod of pods.filter((each) => !isDeleting(each) && each.status.phase !== "Failed")) {
    const { containers, initContainers = [], resources } = pod.spec;
    const running = [...containers, ...initContainers.filter(isSidecar)].filter(isWanted);
    const podRequest = container ? undefined : own(resources?.requests, name);
    const silent = needsRequests && !podRequest && running.find((each) => !own(each.resources.requests, name));
    if (silent) return `missing request for ${name} in container ${silent.name} of Pod ${pod.metadata.name}`;
    const request = podRequest
      ? milliOf(podRequest)
      : sumOf(running, (each) => milliOf(own(each.resources.requests, name)));
    const samples = metrics.get(pod.metadata.name)?.containers.filter(isWanted);
    // A pod that is starting burns CPU that says nothing about load.
    const isUnready = pod.status.phase === "Pending" || (name === "cpu" && samples !== undefined && !isPodReady(pod));
    readings.push({
      request,
      isUnready,
      usage: samples && !isUnready ? sumOf(samples, ({ usage }) => milliOf(own(usage, name))) : undefined,
    });
  }
  return readings.some(({ usage }) => usage !== undefined)
    ? readings
    : "did not receive metrics for targeted pods (pods might be unready)";
}

/** How upstream fails when no adapter serves custom or external metrics. */
function lackOfAdapter({ pods, object, external }: MetricSpec, namespace: string | undefined) {
  const name = (pods ?? object ?? external)?.metric.name;
  if (external) {
    const cause = `the server could not find the requested resource (get ${name}.external.metrics.k8s.io)`;
    return {
      error: `unable to get external metric ${namespace}/${name}/${dumpSelector(external.metric.selector)}: unable to fetch metrics from external metrics API: ${cause}`,
      summary: `failed to get ${name} external metric value: failed to get external metric ${name}`,
    };
  }
  const subject = object ? `${object.describedObject.kind} on ${namespace} ${object.describedObject.name}/` : "";
  return {
    error: `unable to get metric ${name}: ${subject}unable to fetch metrics from custom metrics API: no custom metrics API (custom.metrics.k8s.io) registered`,
    summary: object
      ? `failed to get object metric value: failed to get ${name} object metric`
      : "failed to get pods metric value",
  };
}

export function propose(metric: MetricSpec, load: Load): Proposal {
  const { type, resource, containerResource } = metric;
  const reason = `FailedGet${type}Metric`;
  const source = resource ?? containerResource;
  if (!source) return { reason, ...lackOfAdapter(metric, load.namespace) };
  const { name, target } = source;
  const container = containerResource?.container;
  const isUtilization = target.averageUtilization !== undefined;
  const readings = readingsOf(load, name, container, isUtilization);
  const subject = `${name} ${container ? "container " : ""}resource`;
  if (typeof readings === "string") {
    return {
      reason,
      error: `failed to get ${name} ${isUtilization ? "utilization" : "usage"}: ${readings}`,
      summary: `failed to get ${subject} metric value`,
    };
  }
  const measured = readings.filter(({ usage }) => usage !== undefined);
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
    replicas: replicasFor(readings, target, load.replicas),
    status: container
      ? { type, containerResource: { name, current, container } }
      : { type, resource: { name, current } },
    description: isUtilization ? `${subject} utilization (percentage of request)` : subject,
  };
}
