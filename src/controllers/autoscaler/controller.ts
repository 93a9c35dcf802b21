import { horizontalPodAutoscalers, pods } from "../../model/generated/resources.ts";
import type {
  HorizontalPodAutoscaler,
  HorizontalPodAutoscalerStatus,
  LabelSelector,
  Scale,
} from "../../model/generated/types.ts";
import type { Client } from "../../model/interfaces/client.ts";
import { podMetrics } from "../../model/kinds/metrics.ts";
import { conditionStatus, withCondition } from "../../model/meta/conditions.ts";
import { hasReason, messageOf } from "../../model/meta/errors.ts";
import { matchesSelector, parseSelector } from "../../model/meta/label-selector.ts";
import { keyOf } from "../../model/meta/object.ts";
import { deepEqual } from "../../model/values/json.ts";
import { formatTime } from "../../model/values/time.ts";
import { normal, warning } from "../../reconcile/event-recorder.ts";
import type { FailureHandler } from "../runner/actions.ts";
import { type Action, because, recordEvent, rescale, updateStatus } from "../runner/actions.ts";
import type { WriteDecision } from "../runner/controller.ts";
import { type Controller, type Decision, type Observation, objectController } from "../runner/controller.ts";
import { counted } from "../runner/reasons.ts";
import { readScale, type ScaleResult } from "../shared/scale.ts";
import { applyLimits, type ConditionText, HISTORY_MS, type ScalingHistory, stabilize } from "./behavior.ts";
import { type MetricInputs, propose } from "./proposal.ts";

const PERIOD_MS = 15_000;

interface GatheredMetrics {
  readonly target: ScaleResult;
  readonly metrics: MetricInputs["metrics"];
}

async function gather(
  { metadata: { namespace }, spec }: HorizontalPodAutoscaler,
  client: Client,
): Promise<GatheredMetrics> {
  const target = await readScale(client, spec.scaleTargetRef, namespace);
  const labelSelector = target.scale?.status.selector;
  try {
    const { items } = labelSelector ? await client.list(podMetrics, { namespace, labelSelector }) : { items: [] };
    return { target, metrics: new Map(items.map((sample) => [sample.metadata.name, sample])) };
  } catch (error) {
    const isAbsent = hasReason(error, "NotFound");
    return {
      target,
      metrics: isAbsent ? `the server could not find the requested resource (get ${podMetrics.id})` : messageOf(error),
    };
  }
}

/** One sync of an autoscaler, which builds up its next status and its events. */
class AutoscalerSync {
  readonly events: Action[] = [];
  status: HorizontalPodAutoscalerStatus;
  history: ScalingHistory;
  readonly #autoscaler: HorizontalPodAutoscaler;
  readonly #observation: Observation;
  readonly #selectors: Map<string, LabelSelector>;

  constructor(
    autoscaler: HorizontalPodAutoscaler,
    observation: Observation,
    history: ScalingHistory,
    selectors: Map<string, LabelSelector>,
  ) {
    this.#selectors = selectors;
    this.#autoscaler = autoscaler;
    this.#observation = observation;
    this.status = autoscaler.status;
    this.history = history;
  }

  set(type: string, holds: boolean, [reason, message]: ConditionText): void {
    const condition = { type, status: conditionStatus(holds), reason, message };
    this.status = {
      ...this.status,
      conditions: withCondition(this.status.conditions, condition, this.#observation.nowMs),
    };
  }

  warn(reason: string, message: string): void {
    this.events.push(recordEvent(warning(this.#autoscaler, reason, message)));
  }

  /** The replica count that the target should have and why, or undefined if the metrics do not give one. */
  choose(
    { spec: { replicas: current = 0 }, status: { selector } }: Scale,
    metrics: MetricInputs["metrics"],
  ): { replicas: number; why: string } | undefined {
    const { metadata, spec } = this.#autoscaler;
    const { minReplicas = 1, maxReplicas } = spec;
    this.status = {
      ...this.status,
      observedGeneration: metadata.generation,
      currentReplicas: current,
      currentMetrics: null,
    };
    if (current === 0) {
      this.set("ScalingActive", false, [
        "ScalingDisabled",
        "scaling is disabled since the replica count of the target is zero",
      ]);
      return { replicas: 0, why: "" };
    }
    if (current > maxReplicas)
      return { replicas: maxReplicas, why: "Current number of replicas above Spec.MaxReplicas" };
    if (current < minReplicas)
      return { replicas: minReplicas, why: "Current number of replicas below Spec.MinReplicas" };
    const best = this.#computeReplicas(current, selector, metrics);
    if (!best) return undefined;

    const { nowMs } = this.#observation;
    const stable = stabilize(spec, current, best.replicas, this.history, nowMs);
    this.history = {
      ...this.history,
      recommendations: [...this.history.recommendations, { atMs: nowMs, replicas: best.replicas }],
    };
    const { replicas, condition } = applyLimits(spec, current, stable.replicas, this.history, nowMs);
    this.set("AbleToScale", true, stable.condition);
    this.set(
      "ScalingLimited",
      condition !== undefined,
      condition ?? ["DesiredWithinRange", "the desired count is within the acceptable range"],
    );
    return { replicas, why: replicas > current ? `${best.description} above target` : "All metrics below target" };
  }

  #computeReplicas(current: number, selector: string | undefined, metrics: MetricInputs["metrics"]) {
    if (!selector) {
      this.warn("SelectorRequired", "selector is required");
      return void this.set("ScalingActive", false, ["InvalidSelector", "the HPA target's scale is missing a selector"]);
    }
    const { metadata, spec } = this.#autoscaler;
    const parsed = parseSelector(selector);
    this.#selectors.set(keyOf(metadata), parsed);
    const inputs = {
      namespace: metadata.namespace,
      release: this.#observation.view.release,
      behavior: spec.behavior,
      replicas: current,
      metrics,
      pods: this.#observation.view.select(pods, metadata.namespace, parsed),
    };
    const overlapping = this.#observation.view
      .inNamespace(horizontalPodAutoscalers, metadata.namespace)
      .map((each) => keyOf(each.metadata))
      .filter((key) => inputs.pods.some((pod) => matchesSelector(pod.metadata.labels, this.#selectors.get(key))));
    if (overlapping.length > 1) {
      const keys = overlapping.sort();
      const controllers =
        inputs.release.minor >= 37
          ? `more than one HPA (e.g. [${keys.slice(0, 2).join(" ")}])`
          : `multiple HPAs: [${keys.join(" ")}]`;
      const message = `pods by selector ${selector} are controlled by ${controllers}`;
      this.warn("AmbiguousSelector", message);
      this.warn("FailedComputeMetricsReplicas", message);
      return void this.set("ScalingActive", false, ["AmbiguousSelector", message]);
    }
    const proposals = (spec.metrics ?? []).map((metric) => propose(metric, inputs));
    this.status = {
      ...this.status,
      currentMetrics: proposals.map((each) => ("status" in each ? each.status : { type: "" })),
    };
    const failures = proposals.filter((each) => "error" in each);
    const [best] = proposals.filter((each) => "status" in each).sort((a, b) => b.replicas - a.replicas);
    for (const { reason, error } of failures) this.warn(reason, error);
    const [first] = failures;
    // The target does not scale down while a metric is unreadable, since that metric might ask for more replicas.
    if (first && (!best || best.replicas < current)) {
      const count = `invalid metrics (${failures.length} invalid out of ${proposals.length})`;
      this.warn("FailedComputeMetricsReplicas", `${count}, first error is: ${first.summary}: ${first.error}`);
      return void this.set("ScalingActive", false, [
        first.reason,
        `the HPA was unable to compute the replica count: ${first.error}`,
      ]);
    }
    this.set("ScalingActive", true, [
      "ValidMetricFound",
      `the HPA was able to successfully calculate a replica count from ${best?.description}`,
    ]);
    return best;
  }
}

const scaledToZero: ConditionText = ["ScaledToZero", "the HPA controller scaled the workload to zero"];
const notScaledToZero: ConditionText = ["NotScaledToZero", "the HPA controller did not scale the workload to zero"];

export function autoscalerController(): Controller {
  /**
   * Each autoscaler's recent recommendations. As upstream, a restart loses them, and the current size then holds for
   * one stabilization window.
   */
  const histories = new Map<string, ScalingHistory>();
  /** The selector of each autoscaler's target. If two autoscalers select the same pod, neither acts. */
  const selectors = new Map<string, LabelSelector>();

  function decide(
    autoscaler: HorizontalPodAutoscaler,
    observation: Observation,
    gathered: GatheredMetrics | undefined,
  ): Decision {
    if (!gathered) return { wakeAtMs: observation.nowMs };
    const { target, metrics } = gathered;
    const { nowMs } = observation;
    const key = keyOf(autoscaler.metadata);
    const current = target.scale?.spec.replicas ?? 0;
    const { recommendations = [{ atMs: nowMs, replicas: current }], changes = [] } = histories.get(key) ?? {};
    const isRecent = ({ atMs }: { atMs: number }) => atMs > nowMs - HISTORY_MS;
    const sync = new AutoscalerSync(
      autoscaler,
      observation,
      {
        recommendations: recommendations.filter(isRecent),
        changes: changes.filter(isRecent),
      },
      selectors,
    );
    const finish = (reason: string, ...writes: Action[]): WriteDecision => ({
      reason,
      steps: [...sync.events, ...writes, updateStatus(horizontalPodAutoscalers, autoscaler, sync.status)],
      wakeAtMs: nowMs + PERIOD_MS,
    });
    if (!target.scale) {
      sync.warn("FailedGetScale", target.error);
      sync.set("AbleToScale", false, [
        "FailedGetScale",
        `the HPA controller was unable to get the target's current scale: ${target.error}`,
      ]);
      return finish("the target's scale cannot be read");
    }
    sync.set("AbleToScale", true, [
      "SucceededGetScale",
      "the HPA controller was able to get the target's current scale",
    ]);
    const choice = sync.choose(target.scale, metrics);
    histories.set(key, sync.history);
    if (choice) sync.status = { ...sync.status, desiredReplicas: choice.replicas };
    if (!choice) return finish("the metrics give no replica count");
    if (choice.replicas === current) return finish(`the target stays at ${counted(current, "replica")}`);
    const unscaled = { ...sync.status, desiredReplicas: autoscaler.status.desiredReplicas };

    const { replicas, why } = choice;
    sync.set("AbleToScale", true, [
      "SucceededRescale",
      `the HPA controller was able to update the target scale to ${replicas}`,
    ]);
    if (observation.view.release.isOn("HPAScaleToZero"))
      sync.set("ScaledToZero", replicas === 0, replicas === 0 ? scaledToZero : notScaledToZero);
    sync.status = { ...sync.status, lastScaleTime: formatTime(nowMs) };
    const onSuccess = () => {
      histories.set(key, {
        ...sync.history,
        changes: [...sync.history.changes, { atMs: nowMs, by: replicas - current }],
      });
      return normal(autoscaler, "SuccessfulRescale", `New size: ${replicas}; reason: ${why}`);
    };
    const onFailure = ({ message }: Error) =>
      warning(autoscaler, "FailedRescale", `New size: ${replicas}; reason: ${why}; error: ${message}`);
    const scaling = rescale(target.resource, target.scale, replicas, { onSuccess, onFailure });
    const reportRefusal: FailureHandler = (error, action) => {
      if (action !== scaling) return [];
      const message = `the HPA controller was unable to update the target scale: ${error.message}`;
      const condition = { type: "AbleToScale", status: "False", reason: "FailedUpdateScale", message };
      const status = { ...unscaled, conditions: withCondition(unscaled.conditions, condition, nowMs) };
      return [because("the new scale was refused", updateStatus(horizontalPodAutoscalers, autoscaler, status))];
    };
    return {
      ...finish(`the replica count goes from ${current} to ${replicas}: ${why}`, scaling),
      onFailure: reportRefusal,
    };
  }

  return objectController({
    name: "horizontal-pod-autoscaler",
    component: "horizontal-pod-autoscaler",
    resource: horizontalPodAutoscalers,
    wakesOn: ({ previous, next }) => !deepEqual(previous?.spec, next?.spec),
    reads: [pods],
    gather,
    decide,
    decideMissing(name) {
      histories.delete(keyOf(name));
      selectors.delete(keyOf(name));
      return {};
    },
  });
}
