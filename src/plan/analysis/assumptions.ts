// What a plan took for granted, and what it could not see.

import {
  horizontalPodAutoscalers,
  mutatingWebhookConfigurations,
  nodes,
  persistentVolumeClaims,
  validatingWebhookConfigurations,
} from "../../model/generated/resources.ts";
import type { Node } from "../../model/generated/types.ts";
import { messageOf, StatusError } from "../../model/meta/errors.ts";
import { counted } from "../../model/values/wording.ts";
import { findBlocker } from "../../workloads/blockers.ts";
import { isRolledOut } from "../../workloads/status.ts";
import { topLevelWorkloads } from "../../workloads/workload.ts";
import type { Item } from "../apply/desired-object.ts";
import { refusalFindings } from "../findings/refusals.ts";
import type { Start } from "../initial-state.ts";
import { objectIdOf } from "../object-id.ts";
import type { PlanRequest } from "../plan-request.ts";
import { listed, titleOf } from "../report/wording.ts";
import { PATIENCE_MS } from "../sandbox/sandbox.ts";
import type { Run } from "./object-plans.ts";

const merging = { client: "kubectl apply", server: "kubectl apply --server-side", helm: "helm upgrade" };

function describeNodes(all: readonly Node[]): string {
  const sizes = all.map(
    ({ status: { allocatable: room } }) => `${room?.cpu} CPUs, ${room?.memory} and ${room?.pods} pods`,
  );
  const distinct = [...new Set(sizes)];
  if (distinct.length < 2)
    return `${counted(all.length, "node")}${distinct[0] ? `, each with room for ${distinct[0]}` : ""}.`;
  const groups = distinct.map((size) => `${sizes.filter((each) => each === size).length} with room for ${size}`);
  return `${counted(all.length, "node")}: ${groups.slice(0, 4).join("; ")}${groups.length > 4 ? "; and other sizes" : ""}.`;
}

export function assumptionsOf(request: PlanRequest, start: Start, { after }: Run, left: readonly Item[]): string[] {
  const { copy, history = [], assumed = [], behaviors = [], mode = "client" } = request;
  const origin = copy?.description ?? (history.length > 0 ? "the earlier manifests, rolled out" : "an empty cluster");
  const hasWebhooks =
    after.all(mutatingWebhookConfigurations).length + after.all(validatingWebhookConfigurations).length > 0;
  const taken = [
    ...start.assumedNamespaces.map((name) => `Namespace ${name}`),
    ...assumed.map(({ resource, name }) => `${resource.kind} ${name}`),
  ];
  return [
    `The start is ${origin}. The change is merged as by ${merging[mode]}.`,
    describeNodes(after.all(nodes)),
    `Images are healthy${behaviors.length > 0 ? ", except as the behaviours say" : ""}: a new pod is ready after its probes' initial delays, and stops at once.`,
    `A rollout is stuck after ${PATIENCE_MS / 60_000} minutes without progress.`,
    taken.length > 0 && `Taken to exist: ${listed(taken)}.`,
    after.all(persistentVolumeClaims).length > 0 && "Storage classes provide volumes at once.",
    after.all(horizontalPodAutoscalers).length > 0 && "Autoscalers see no metrics, and only keep to their bounds.",
    hasWebhooks && "No webhook is called, so what they would change or refuse is not shown.",
    left.length > 0 &&
      `No longer in the manifests, and left in place: ${listed(left.map(({ kind, name }) => `${kind} ${name}`))}.`,
  ].filter((text) => text !== false);
}

export function gapsOf({ copy }: PlanRequest, start: Start, run: Run, faults: readonly Error[]): string[] {
  const { before, attempts, redactor } = run;
  const changedIds = new Set(attempts.map(({ item }) => item.id));
  const unwell = topLevelWorkloads(before).filter(
    (each) => changedIds.has(objectIdOf(each, each.metadata)) && !isRolledOut(each, before),
  );
  return [
    ...(copy?.gaps ?? []),
    ...start.refused.map((attempt) => {
      const [first] = refusalFindings(attempt, { redactor, podCount: 0 });
      return `The earlier ${attempt.item.kind} ${attempt.item.name} (${first?.file}:${first?.line}) could not be applied. ${first?.message}`;
    }),
    ...unwell.flatMap((workload) => {
      const blocker = findBlocker(workload, before);
      return blocker ? `${titleOf(workload)} is in trouble before the change. ${blocker.message}` : [];
    }),
    // A refusal by the API is an ordinary event, and shows in the rollout that it holds up.
    ...faults
      .filter(({ cause }) => !(cause instanceof StatusError))
      .slice(0, 3)
      .map(({ message, cause }) => redactor.scrub(`The simulation failed in ${message}: ${messageOf(cause)}`)),
  ];
}
