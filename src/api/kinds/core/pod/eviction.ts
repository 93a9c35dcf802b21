// `pods/eviction`: a deletion that respects the pod's disruption budget.

import { podDisruptionBudgets, pods } from "../../../../model/generated/resources.ts";
import type { DeleteOptions, Eviction, Pod, PodDisruptionBudget } from "../../../../model/generated/types.ts";
import { isPodFinished, isPodReady } from "../../../../model/kinds/pods.ts";
import { findCondition, withCondition } from "../../../../model/meta/conditions.ts";
import { badRequest, forbidden, notFound, StatusError } from "../../../../model/meta/errors.ts";
import { matchesSelector } from "../../../../model/meta/label-selector.ts";
import { isDeleting } from "../../../../model/meta/object.ts";
import { canonicalize } from "../../../../model/schema/canonical.ts";
import { structSchema } from "../../../../model/schema/schema.ts";
import { formatTime } from "../../../../model/values/time.ts";
import type { Context } from "../../../context.ts";
import type { Operation } from "../../../kind.ts";
import { created } from "./binding.ts";

const DISRUPTED_PODS_MAX = 2000;

function refusal(message: string, retryAfterSeconds?: number): StatusError {
  const details = { causes: [{ reason: "DisruptionBudget", message }], retryAfterSeconds };
  return new StatusError(
    429,
    "TooManyRequests",
    "Cannot evict pod as it would violate the pod's disruption budget.",
    details,
  );
}

function checkAllowance({ metadata: { name, generation = 0 }, status }: PodDisruptionBudget): void {
  const subject = `The disruption budget ${name}`;
  if ((status.observedGeneration ?? 0) < generation)
    throw refusal(`${subject} is still being processed by the server.`, 10);
  const refuse = (why: string) => forbidden({ group: "policy", plural: "poddisruptionbudget" }, name, why);
  if (status.disruptionsAllowed < 0) throw refuse("pdb disruptions allowed is negative");
  if (Object.keys(status.disruptedPods ?? {}).length > DISRUPTED_PODS_MAX) {
    throw refuse("DisruptedPods map too big - too many evictions not confirmed by PDB controller");
  }
  if (status.disruptionsAllowed > 0) return;
  const condition = findCondition(status.conditions, "DisruptionAllowed");
  if (condition?.status === "False" && condition.reason === "SyncFailed") {
    throw refusal(`${subject} does not allow evicting pods currently because it failed sync: ${condition.message}`);
  }
  throw refusal(`${subject} needs ${status.desiredHealthy} healthy pods and has ${status.currentHealthy} currently`);
}

function charged(budget: PodDisruptionBudget, pod: Pod, nowMs: number): PodDisruptionBudget {
  const { disruptionsAllowed, disruptedPods, conditions, observedGeneration } = budget.status;
  const exhausted = {
    type: "DisruptionAllowed",
    status: "False",
    reason: "InsufficientPods",
    message: "",
    observedGeneration,
  };
  const status = {
    ...budget.status,
    disruptionsAllowed: disruptionsAllowed - 1,
    disruptedPods: { ...disruptedPods, [pod.metadata.name]: formatTime(nowMs) },
    conditions: disruptionsAllowed === 1 ? withCondition(conditions, exhausted, nowMs) : conditions,
  };
  return canonicalize({ ...budget, status }, structSchema("PodDisruptionBudget"), { previous: budget });
}

function budgetOf(pod: Pod, { storage }: Context): PodDisruptionBudget | undefined {
  if (isPodFinished(pod) || pod.status.phase === "Pending" || isDeleting(pod)) return undefined;
  const all = [...storage.list(podDisruptionBudgets, pod.metadata.namespace)];
  const [budget, second] = all.filter(({ spec }) => matchesSelector(pod.metadata.labels, spec.selector));
  if (!second) return budget;
  throw new StatusError(
    500,
    "",
    "This pod has more than one PodDisruptionBudget, which the eviction subresource does not support.",
  );
}

/** A pod that is not ready adds nothing to a budget, so it may go while the others meet it. */
function isFree(pod: Pod, { spec, status }: PodDisruptionBudget): boolean {
  if (isPodReady(pod)) return false;
  return (
    spec.unhealthyPodEvictionPolicy === "AlwaysAllow" ||
    (status.desiredHealthy > 0 && status.currentHealthy >= status.desiredHealthy)
  );
}

function marked(pod: Pod, nowMs: number): Pod {
  const condition = {
    type: "DisruptionTarget",
    status: "True",
    reason: "EvictionByEvictionAPI",
    message: "Eviction API: evicting",
  };
  const status = { ...pod.status, conditions: withCondition(pod.status.conditions, condition, nowMs) };
  return canonicalize({ ...pod, status }, structSchema("Pod"), { previous: pod });
}

function meetsPreconditions({ metadata }: Pod, { preconditions }: DeleteOptions): boolean {
  const { uid = metadata.uid, resourceVersion = metadata.resourceVersion } = preconditions ?? {};
  return uid === metadata.uid && resourceVersion === metadata.resourceVersion;
}

async function evict(name: string, options: DeleteOptions, context: Context): Promise<void> {
  const { request, storage, clock } = context;
  const { user, record, namespace } = request;
  const dryRun = request.dryRun || options.dryRun !== undefined;
  const remove = (deleteOptions: DeleteOptions) =>
    context.call({
      user,
      record,
      verb: "delete",
      group: "",
      version: "v1",
      plural: "pods",
      namespace,
      name,
      dryRun,
      deleteOptions,
    });
  let hasPaid = false;
  for (;;) {
    const pod = storage.get(pods, { namespace, name });
    if (!pod) throw notFound(pods, name);
    // The deletion itself reports the failed precondition, in its own words.
    if (!meetsPreconditions(pod, options)) return void (await remove(options));
    const budget = hasPaid ? undefined : budgetOf(pod, context);
    if (budget && !isFree(pod, budget)) {
      checkAllowance(budget);
      if (!dryRun && !(await storage.put(podDisruptionBudgets, charged(budget, pod, clock.now()), budget, request)))
        continue;
      hasPaid = true;
    }
    if (!dryRun && !(await storage.put(pods, marked(pod, clock.now()), pod, request))) continue;
    return void (await remove({ ...options, preconditions: { uid: pod.metadata.uid } }));
  }
}

export const podEviction: Operation = {
  type: "operation",
  verbs: ["create"],
  responseKind: { group: "policy", version: "v1", kind: "Eviction" },
  bodySchema: "Eviction",
  formerApiVersion: "policy/v1beta1",
  async handle(body, context) {
    const { metadata, deleteOptions = {} } = body as Eviction;
    if (metadata.name !== context.request.name) throw badRequest("name in URL does not match name in Eviction object");
    await evict(metadata.name, deleteOptions, context);
    return created;
  },
};
