// The two lists that end a report: what the plan assumed, and what it could not read or set up.

import {
  events,
  horizontalPodAutoscalers,
  mutatingWebhookConfigurations,
  nodes,
  persistentVolumeClaims,
  validatingWebhookConfigurations,
} from "../../model/generated/resources.ts";
import type { Node } from "../../model/generated/types.ts";
import { messageOf, StatusError } from "../../model/meta/errors.ts";
import { ASSUMED_REASON } from "../../model/simulation/generated-config.ts";
import { counted } from "../../model/values/wording.ts";
import { findBlocker } from "../../workloads/blockers.ts";
import { qualifiedKindOf } from "../../workloads/group-kind.ts";
import { isRolledOut } from "../../workloads/status.ts";
import { runsToCompletion, topLevelWorkloads, type Workload } from "../../workloads/workload.ts";
import type { DesiredObject } from "../apply/desired-object.ts";
import { describeDeployer } from "../deployers/deployer.ts";
import { refusalFindings } from "../findings/refusals.ts";
import { distinct } from "../grouping.ts";
import { objectIdOf } from "../object-id.ts";
import { earlierOf } from "../outages/outage.ts";
import { listed, titleOf } from "../report/wording.ts";
import { STUCK_AFTER_MS } from "../sandbox/sandbox.ts";
import { SandboxState } from "../sandbox/state.ts";
import type { SimulationResult } from "./simulation-result.ts";

export function describeNodes(all: readonly Node[]): string {
  const sizes = all.map(
    ({ status: { allocatable } }) => `${allocatable?.cpu} CPUs, ${allocatable?.memory} and ${allocatable?.pods} pods`,
  );
  const distinct = [...new Set(sizes)];
  if (distinct.length < 2)
    return `${counted(all.length, "node")}${distinct[0] ? `, each with room for ${distinct[0]}` : ""}.`;
  const groups = distinct.map((size) => `${sizes.filter((each) => each === size).length} with room for ${size}`);
  return `${counted(all.length, "node")}: ${groups.slice(0, 4).join("; ")}${groups.length > 4 ? "; and other sizes" : ""}.`;
}

export function assumptionsOf({ change, initial, after }: SimulationResult, left: readonly DesiredObject[]): string[] {
  const { copy, history, manifests, behaviors = [] } = change;
  const settings = copy?.settings;
  const deployers = distinct([...manifests, ...history].map(({ root }) => describeDeployer(root.deployer)));
  const origin = copy?.description ?? (history.length > 0 ? "the earlier manifests, rolled out" : "an empty cluster");
  const hasWebhooks =
    after.all(mutatingWebhookConfigurations).length + after.all(validatingWebhookConfigurations).length > 0;
  const assumedObjects = [
    ...initial.assumedNamespaces.map((name) => `Namespace ${name}`),
    ...distinct(initial.standIns.created),
  ];
  const generated = new Set([
    ...initial.standIns.operatorAssumptions,
    ...after.all(events).flatMap(({ reason, message }) => (reason === ASSUMED_REASON && message) || []),
  ]);
  return [
    `The start is ${origin}. The change is merged as by ${listed(deployers)}.`,
    describeNodes(after.all(nodes)),
    initial.addedNodes.length > 0 &&
      `${counted(initial.addedNodes.length, "node")} of these stand in for the labels, resources and room that the start must have.`,
    settings
      ? `A new pod acts as its annotations and the cluster's behaviours say, and ${settings.realistic ? "waits" : "does not wait"} for its probes' initial delays.`
      : `Images are healthy${behaviors.length > 0 ? ", except as the behaviours say" : ""}: a new pod is ready after its probes' initial delays, and stops at once.`,
    `A rollout is stuck after ${STUCK_AFTER_MS / 60_000} minutes without progress.`,
    assumedObjects.length > 0 && `Taken to exist: ${listed(assumedObjects)}.`,
    ...[...generated].sort().map((message) => `${message}.`),
    !settings && after.all(persistentVolumeClaims).length > 0 && "Storage classes provide volumes at once.",
    !settings?.addons &&
      after.all(horizontalPodAutoscalers).length > 0 &&
      "Autoscalers see no metrics, and only keep to their bounds.",
    manifests.some(({ isEncrypted }) => isEncrypted) &&
      "Encrypted Secrets exist, and change when their ciphertext does.",
    hasWebhooks && "No webhook is called, so what they would change or refuse is not shown.",
    left.length > 0 &&
      `No longer in the manifests, and left in place: ${listed(left.map(({ manifest, name }) => `${qualifiedKindOf(manifest.object)} ${name}`))}.`,
  ].filter((text) => text !== false);
}

/** A sentence for a workload that is not healthy before an event, and none for one that is. */
export function describeTrouble(workload: Workload, start: SandboxState, event: string): string[] {
  const blocker = !isRolledOut(workload, start) && findBlocker(workload, start);
  return blocker ? [`${titleOf(workload)} is in trouble before ${event}. ${blocker.message}`] : [];
}

/** A copy runs until it is at rest before the change is applied to it, which a real apply does not wait for. */
function describeEndedRollouts(
  workloads: readonly Workload[],
  { change: { copy }, before }: SimulationResult,
): string[] {
  if (!copy) return [];
  const copied = new SandboxState(copy.snapshot, copy.nowMs);
  return workloads
    .filter((workload) => {
      const earlier = earlierOf(workload, copied);
      return earlier && !runsToCompletion(earlier) && !isRolledOut(earlier, copied) && isRolledOut(workload, before);
    })
    .map(
      (workload) =>
        `${titleOf(workload)} is in the middle of a rollout. The plan starts where that ends, so an earlier apply may create and delete other numbers of pods.`,
    );
}

export function gapsOf(simulation: SimulationResult, faults: readonly Error[]): string[] {
  const { change, initial, before, results, redactor } = simulation;
  const changedIds = new Set(results.map(({ desired }) => desired.id));
  const workloads = topLevelWorkloads(before).filter((each) => changedIds.has(objectIdOf(each, each.metadata)));
  // An object that is still refused has a finding of its own.
  const stillRefused = new Set(results.filter(({ rejection }) => rejection).map(({ desired }) => desired.id));
  const refused = initial.results.filter(({ rejection, desired }) => rejection && !stillRefused.has(desired.id));
  return [
    ...(change.copy?.gaps ?? []),
    ...refused.map((result) => {
      const [first] = refusalFindings(result, { redactor, podCount: 0 });
      return `The earlier ${qualifiedKindOf(result.desired.manifest.object)} ${result.desired.name} (${first?.file}:${first?.line}) could not be applied. ${first?.message}`;
    }),
    ...describeEndedRollouts(workloads, simulation),
    ...workloads.flatMap((workload) => describeTrouble(workload, before, "the change")),
    // An error from the API server is no failure of the simulation. It shows in the rollout that it blocks.
    ...faults
      .filter(({ cause }) => !(cause instanceof StatusError))
      .slice(0, 3)
      .map(({ message, cause }) => redactor.scrub(`The simulation failed in ${message}: ${messageOf(cause)}`)),
  ];
}
