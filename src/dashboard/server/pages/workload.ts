import { withoutHash } from "../../../controllers/deployment/versions.ts";
import { jobs } from "../../../model/generated/resources.ts";
import type { Pod, PodTemplateSpec } from "../../../model/generated/types.ts";
import { isPodActive, isPodReady } from "../../../model/kinds/pods.ts";
import { isConditionTrue } from "../../../model/meta/conditions.ts";
import { controllerOf, type KubeObject } from "../../../model/meta/object.ts";
import { compareText } from "../../../model/values/json.ts";
import { timeOf } from "../../../model/values/time.ts";
import { currentRevisionOf, type Revision, revisionNumberOf, revisionsOf } from "../../../workloads/revisions.ts";
import { progressOf } from "../../../workloads/status.ts";
import { isPaused, podsOf, replicasOf, templateOf, type Workload } from "../../../workloads/workload.ts";
import type { Branch, RevisionRow, Sample } from "../../protocol.ts";
import type { Observation } from "../reader.ts";
import { abilities, imagesIn } from "../targets.ts";
import type { Drawing } from "../update-tracker.ts";
import { detailsOf, yamlFor } from "./details.ts";
import { tileOf } from "./tiles.ts";
import { rowOf } from "./workloads.ts";

const PODS_WITH_EVENTS_MAX = 10;
const HASH_LABEL = "controller-revision-hash";

function hasEnded(workload: Workload): boolean {
  if (workload.kind !== "Job") return false;
  return ["Complete", "Failed"].some((type) => isConditionTrue(workload.status.conditions, type));
}

function templateIn(revision: Revision): Partial<PodTemplateSpec> {
  if ("spec" in revision) return withoutHash(revision.spec.template);
  const { metadata, spec } = (revision.data as { spec?: { template?: PodTemplateSpec } } | null)?.spec?.template ?? {};
  return { metadata, spec };
}

function revisionRowOf(revision: Revision, isCurrent: boolean): RevisionRow {
  const template = templateIn(revision);
  return {
    number: revisionNumberOf(revision) || 0,
    isCurrent,
    createdAtMs: timeOf(revision.metadata.creationTimestamp),
    images: imagesIn(template.spec).map(({ image }) => image),
    cause: revision.metadata.annotations?.["kubernetes.io/change-cause"],
    templateYaml: yamlFor(revision.metadata, () => template),
  };
}

/** A branch, with each value by which a pod may name it: an owner's uid, or a revision's hash or name. */
type Twig = readonly [Branch, ...marks: (string | undefined)[]];

function twigOf({ kind, metadata: { uid, name, labels } }: KubeObject, revision: number, note: string): Twig {
  const hasPage = kind !== "ControllerRevision";
  const branch = { id: uid, kind, name, hasPage, revision, note };
  return hasPage ? [branch, uid] : [branch, name, labels?.[HASH_LABEL]];
}

function jobTwigsOf(workload: Workload, seen: Observation): Twig[] {
  return seen
    .controlledBy(jobs, workload)
    .toSorted((a, b) => compareText(b.metadata.creationTimestamp, a.metadata.creationTimestamp))
    .map((job) => twigOf(job, 0, progressOf(job as Workload, seen)));
}

export function drawWorkload(workload: Workload, seen: Observation, timeline: readonly Sample[]): Drawing {
  const revisions = revisionsOf(workload, seen);
  const current = currentRevisionOf(workload, seen);
  const twigs = [
    ...revisions.map((each) => twigOf(each, revisionNumberOf(each) || 0, each === current ? "current" : "old")),
    ...jobTwigsOf(workload, seen),
  ];
  const byMark = new Map(twigs.flatMap(([branch, ...marks]) => marks.map((mark) => [mark ?? "", branch] as const)));
  const branchOf = (pod: Pod) =>
    byMark.get(controllerOf(pod)?.uid ?? "?") ?? byMark.get(pod.metadata.labels?.[HASH_LABEL] ?? "?");

  const pods = podsOf(workload, seen);
  const tiles = pods.map((pod) => {
    const branch = branchOf(pod);
    return tileOf(pod, branch?.id ?? "", branch?.revision);
  });
  const inhabited = new Set(tiles.map(({ group }) => group));
  const troubled = pods.filter((pod) => isPodActive(pod) && !isPodReady(pod)).slice(0, PODS_WITH_EVENTS_MAX);
  return {
    tiles,
    page: {
      view: "workload",
      ...detailsOf(workload, [...revisions, ...troubled], seen),
      row: rowOf(workload, seen),
      abilities: hasEnded(workload) ? [] : abilities[workload.kind],
      replicas: replicasOf(workload),
      isPaused: isPaused(workload),
      containers: imagesIn(templateOf(workload)?.spec),
      branches: twigs.map(([branch]) => branch).filter(({ id, note }) => note !== "old" || inhabited.has(id)),
      revisions: revisions.map((each) => revisionRowOf(each, each === current)),
      timeline,
    },
  };
}
