import type { View } from "../../informers/view.ts";
import {
  deployments,
  podDisruptionBudgets,
  pods,
  replicaSets,
  replicationControllers,
  statefulSets,
} from "../../model/generated/resources.ts";
import type { OwnerReference, Pod, PodDisruptionBudget, Scale } from "../../model/generated/types.ts";
import { isPodReady } from "../../model/kinds/pods.ts";
import { conditionStatus, withCondition } from "../../model/meta/conditions.ts";
import { matchesSelector } from "../../model/meta/label-selector.ts";
import { controllerOf, isDeleting, type KubeObject, keyOf, resolveCount } from "../../model/meta/object.ts";
import type { Resource } from "../../model/meta/resource.ts";
import { own } from "../../model/values/json.ts";
import { timeOf } from "../../model/values/time.ts";
import { normal, warning } from "../../reconcile/event-recorder.ts";
import { updateStatus } from "../runner/actions.ts";
import { type Decision, type Observation, objectController, trigger } from "../runner/controller.ts";
import { counted } from "../runner/reasons.ts";
import { countOf, sumOf } from "../shared/lists.ts";
import { refersTo } from "../shared/ownership.ts";
import { changesCountedState } from "../shared/pods.ts";
import { readScale, type ScaleResult } from "../shared/scale.ts";
import { dumpSelector } from "../shared/selector-dump.ts";

/** An eviction that has not led to a deletion within this time no longer counts against the budget. */
const EVICTION_TIMEOUT_MS = 120_000;

type Scaled = KubeObject & { readonly spec: { readonly replicas?: number } };
const scaled: readonly Resource<Scaled>[] = [deployments, replicaSets, replicationControllers, statefulSets];

const podsOf = ({ metadata, spec }: PodDisruptionBudget, view: View) =>
  view.select(pods, metadata.namespace, spec.selector);
const countsReplicas = ({ spec }: PodDisruptionBudget) =>
  spec.maxUnavailable !== undefined || typeof spec.minAvailable === "string";
const ownersOf = (selectedPods: readonly Pod[]) => [
  ...new Map(selectedPods.flatMap((pod) => controllerOf(pod) ?? []).map((each) => [each.uid, each])).values(),
];

/** The built-in workload that decides how many pods there should be: a ReplicaSet's Deployment, if it has one. */
function workloadOf(owner: OwnerReference, namespace: string | undefined, view: View): Scaled | undefined {
  const resource = scaled.find((each) => refersTo(owner, each));
  const workload = resource && view.get(resource, { namespace, name: owner.name });
  if (workload?.metadata.uid !== owner.uid) return undefined;
  const parent = controllerOf(workload);
  return (parent && refersTo(parent, deployments) && workloadOf(parent, namespace, view)) || workload;
}

/**
 * How many pods must stay healthy. With 5 replicas, `maxUnavailable: 30%` rounds up to 2 and so needs 3, and
 * `minAvailable: 30%` needs 2.
 */
export function desiredHealthyOf(
  { maxUnavailable, minAvailable = 0 }: PodDisruptionBudget["spec"],
  expected: number,
): number {
  if (maxUnavailable === undefined) return resolveCount(minAvailable, expected, "up");
  return Math.max(expected - resolveCount(maxUnavailable, expected, "up"), 0);
}

const unmanagedMessage = ({ spec }: PodDisruptionBudget) =>
  `Pods selected by this PodDisruptionBudget (selector: ${dumpSelector(spec.selector)}) were found to be unmanaged. As a result, the status of the PDB cannot be calculated correctly, which may result in undefined behavior. To account for these pods please set ".spec.minAvailable" field of the PDB to an integer value.`;

/**
 * For the uid of each owner that is not built in: its scale, the error from reading it, or undefined if the owner has
 * gone.
 */
type CustomScales = ReadonlyMap<string, Scale | string | undefined>;

function scaleOrError(result: ScaleResult, { kind, apiVersion }: OwnerReference): Scale | string | undefined {
  if (result.scale) return result.scale;
  if (result.missing === "kind") return `no matches for kind "${kind}" in version "${apiVersion}"`;
  if (result.missing === "subresource") return `${result.resource?.id} does not implement the scale subresource`;
  return result.missing ? undefined : result.error;
}

function decide(budget: PodDisruptionBudget, { view, nowMs }: Observation, custom: CustomScales | undefined): Decision {
  const { namespace, generation } = budget.metadata;
  const selectedPods = podsOf(budget, view);
  const conditionsWith = (holds: boolean, reason: string, message = "", observedGeneration = generation) =>
    withCondition(
      budget.status.conditions,
      {
        type: "DisruptionAllowed",
        status: conditionStatus(holds),
        observedGeneration,
        reason,
        message,
        lastTransitionTime: null,
      },
      nowMs,
    );

  const owners = countsReplicas(budget) ? ownersOf(selectedPods) : [];
  const workloads = owners.map(
    (owner) =>
      workloadOf(owner, namespace, view) ??
      custom?.get(owner.uid) ??
      `found no controllers for pod "${selectedPods.find((pod) => controllerOf(pod)?.uid === owner.uid)?.metadata.name}"`,
  );
  const error = workloads.find((each) => typeof each === "string");
  if (error) {
    const status = {
      ...budget.status,
      disruptionsAllowed: 0,
      conditions: conditionsWith(false, "SyncFailed", error, budget.status.observedGeneration ?? 0),
    };
    const onSuccess = () =>
      warning(budget, "CalculateExpectedPodCountFailed", `Failed to calculate the number of expected pods: ${error}`);
    return {
      reason: `the expected pods cannot be counted: ${error}`,
      steps: [updateStatus(podDisruptionBudgets, budget, status, { onSuccess })],
    };
  }
  const replicas = sumOf([...new Set(workloads)], (each) => (typeof each === "string" ? 0 : each.spec.replicas));
  const expectedPods = countsReplicas(budget)
    ? replicas
    : budget.spec.minAvailable === undefined
      ? 0
      : selectedPods.length;
  const desiredHealthy = desiredHealthyOf(budget.spec, expectedPods);

  const staying = selectedPods.filter((pod) => !isDeleting(pod));
  const evicted = staying.flatMap(({ metadata: { name } }) => {
    const time = own(budget.status.disruptedPods, name);
    return time && timeOf(time) + EVICTION_TIMEOUT_MS > nowMs ? [[name, time] as const] : [];
  });
  const disruptedPods = Object.fromEntries(evicted);
  const currentHealthy = countOf(staying, (pod) => isPodReady(pod) && !own(disruptedPods, pod.metadata.name));
  const disruptionsAllowed = expectedPods > 0 ? Math.max(currentHealthy - desiredHealthy, 0) : 0;
  const conditions = conditionsWith(
    disruptionsAllowed > 0,
    disruptionsAllowed > 0 ? "SufficientPods" : "InsufficientPods",
  );
  const status = {
    observedGeneration: generation,
    disruptedPods,
    disruptionsAllowed,
    currentHealthy,
    desiredHealthy,
    expectedPods,
    conditions,
  };

  const onSuccess = () => {
    if (selectedPods.length === 0) return normal(budget, "NoPods", "No matching pods found");
    return countsReplicas(budget) && !selectedPods.every(controllerOf)
      ? warning(budget, "UnmanagedPods", unmanagedMessage(budget))
      : undefined;
  };
  const wakeAtMs = Math.min(...evicted.map(([, time]) => timeOf(time) + EVICTION_TIMEOUT_MS));
  const reason = `the budget has ${counted(currentHealthy, "healthy pod")} and needs ${desiredHealthy}`;
  return { reason, steps: [updateStatus(podDisruptionBudgets, budget, status, { onSuccess })], wakeAtMs };
}

/** Keeps each budget's count of the disruptions that it allows, which evictions then spend. */
export const disruptionController = objectController({
  name: "disruption",
  component: "controllermanager",
  resource: podDisruptionBudgets,
  triggers: [
    trigger(pods, ({ previous, next, object }, view) => {
      if (previous && next && previous.metadata.labels === next.metadata.labels && !changesCountedState(previous, next))
        return undefined;
      return view
        .inNamespace(podDisruptionBudgets, object.metadata.namespace)
        .filter(({ spec }) =>
          [previous, next].some((pod) => pod && matchesSelector(pod.metadata.labels, spec.selector)),
        )
        .map(({ metadata }) => keyOf(metadata));
    }),
    ...scaled.map((resource) =>
      trigger(resource, ({ previous, next, object }, view) =>
        previous?.spec.replicas === next?.spec.replicas
          ? undefined
          : view.inNamespace(podDisruptionBudgets, object.metadata.namespace).map(({ metadata }) => keyOf(metadata)),
      ),
    ),
  ],
  async gather(budget, client, view): Promise<CustomScales> {
    const owners = countsReplicas(budget) ? ownersOf(podsOf(budget, view)) : [];
    const custom = owners.filter((owner) => !scaled.some((each) => refersTo(owner, each)));
    const read = async (owner: OwnerReference) =>
      [owner.uid, scaleOrError(await readScale(client, owner, budget.metadata.namespace), owner)] as const;
    return new Map(await Promise.all(custom.map(read)));
  },
  decide,
});
