import { jobs } from "../../../model/generated/resources.ts";
import type { Pod } from "../../../model/generated/types.ts";
import { isPodActive, isPodReady } from "../../../model/kinds/pods.ts";
import { controllerOf, type KubeObject } from "../../../model/meta/object.ts";
import { compareText } from "../../../model/values/json.ts";
import { timeOf } from "../../../model/values/time.ts";
import { scaleCaveatOf, templateCaveatOf } from "../../../workloads/caveats.ts";
import {
  currentRevisionOf,
  formerNumbersOf,
  revisionNumberOf,
  revisionsOf,
  templateIn,
  type WorkloadRevision,
} from "../../../workloads/revisions.ts";
import { progressOf, statusOf } from "../../../workloads/status.ts";
import { isPaused, podsOf, replicasOf, templateOf, type Workload } from "../../../workloads/workload.ts";
import type { CauseChain, RevisionRow, TileGroup, TimelineSample } from "../../protocol.ts";
import { imagesIn } from "../images.ts";
import type { DashboardReader } from "../reader.ts";
import { supportedActionsOf } from "../supported-actions.ts";
import { targetOf } from "../targets.ts";
import type { PageContent } from "../update-tracker.ts";
import { detailsOf, yamlFor } from "./details.ts";
import { tileOf } from "./tiles.ts";
import { rowOf } from "./workloads.ts";

const PODS_WITH_EVENTS_MAX = 10;
const HASH_LABEL = "controller-revision-hash";

function revisionRowOf(revision: WorkloadRevision, isCurrent: boolean): RevisionRow {
  const template = templateIn(revision);
  return {
    number: revisionNumberOf(revision) || 0,
    kind: revision.kind,
    name: revision.metadata.name,
    formerNumbers: formerNumbersOf(revision),
    isCurrent,
    createdAtMs: timeOf(revision.metadata.creationTimestamp),
    images: imagesIn(template.spec).map(({ image }) => image),
    cause: revision.metadata.annotations?.["kubernetes.io/change-cause"],
    templateYaml: yamlFor(revision.metadata, () => template),
  };
}

/** A group, with the values that link a pod to it: its owner's uid, or its revision's hash or name. */
type KeyedTileGroup = readonly [TileGroup, ...keys: (string | undefined)[]];

function keyedGroupOf(
  { kind, metadata: { uid, name, labels } }: KubeObject,
  revision: number,
  note: string,
): KeyedTileGroup {
  const hasPage = kind !== "ControllerRevision";
  const tileGroup = { id: uid, kind, name, hasPage, revision, note };
  return hasPage ? [tileGroup, uid] : [tileGroup, name, labels?.[HASH_LABEL]];
}

function jobGroupsOf(workload: Workload, reader: DashboardReader): KeyedTileGroup[] {
  return reader
    .controlledBy(jobs, workload)
    .toSorted((a, b) => compareText(b.metadata.creationTimestamp, a.metadata.creationTimestamp))
    .map((job) => keyedGroupOf(job, 0, progressOf(job as Workload, reader)));
}

export function buildWorkloadPage(
  workload: Workload,
  reader: DashboardReader,
  timeline: readonly TimelineSample[],
  chain: CauseChain,
): PageContent {
  const revisions = revisionsOf(workload, reader);
  const current = currentRevisionOf(workload, reader);
  const keyedGroups = [
    ...revisions.map((each) => keyedGroupOf(each, revisionNumberOf(each) || 0, each === current ? "current" : "old")),
    ...jobGroupsOf(workload, reader),
  ];
  const groupsByKey = new Map(
    keyedGroups.flatMap(([tileGroup, ...keys]) => keys.map((key) => [key ?? "", tileGroup] as const)),
  );
  const tileGroupOf = (pod: Pod) =>
    groupsByKey.get(controllerOf(pod)?.uid ?? "?") ?? groupsByKey.get(pod.metadata.labels?.[HASH_LABEL] ?? "?");

  const pods = podsOf(workload, reader);
  const tiles = pods.map((pod) => {
    const tileGroup = tileGroupOf(pod);
    return tileOf(pod, reader, tileGroup?.id ?? "", tileGroup?.revision);
  });
  const groupsWithPods = new Set(tiles.map(({ group }) => group));
  const unready = pods.filter((pod) => isPodActive(pod) && !isPodReady(pod)).slice(0, PODS_WITH_EVENTS_MAX);
  const { podToDelete } = statusOf(workload, reader);
  return {
    tiles,
    page: {
      view: "workload",
      ...detailsOf(workload, chain, reader, [...revisions, ...unready]),
      row: rowOf(workload, reader),
      supportedActions: supportedActionsOf(workload),
      caveats: { scale: scaleCaveatOf(workload, reader), template: templateCaveatOf(workload) },
      podToDelete: podToDelete && { ...targetOf(podToDelete), uid: podToDelete.metadata.uid },
      replicas: replicasOf(workload),
      isPaused: isPaused(workload),
      containers: imagesIn(templateOf(workload)?.spec),
      tileGroups: keyedGroups
        .map(([tileGroup]) => tileGroup)
        .filter(({ id, note }) => note !== "old" || groupsWithPods.has(id)),
      revisions: revisions.map((each) => revisionRowOf(each, each === current)),
      timeline,
    },
  };
}
