// What a change deletes that no later change can bring back.

import {
  customResourceDefinitions,
  namespaces,
  persistentVolumeClaims,
  persistentVolumes,
  statefulSets,
  storageClasses,
} from "../../model/generated/resources.ts";
import type { PersistentVolumeClaim } from "../../model/generated/types.ts";
import { isPodActive } from "../../model/kinds/pods.ts";
import type { KubeObject } from "../../model/meta/object.ts";
import { controllerOf } from "../../model/meta/object.ts";
import { parseResourceId } from "../../model/meta/resource.ts";
import { isOfResource } from "../../workloads/group-kind.ts";
import type { Workload } from "../../workloads/workload.ts";
import { podsOf, templateOf, topLevelWorkloads } from "../../workloads/workload.ts";
import type { SimulationResult } from "../analysis/simulation-result.ts";
import type { SandboxApplyResult } from "../apply/apply-result.ts";
import { resultIdOf } from "../apply/apply-result.ts";
import type { Deployer } from "../deployers/deployer.ts";
import { distinct } from "../grouping.ts";
import { listed, titleOf } from "../report/wording.ts";
import type { SandboxState } from "../sandbox/state.ts";
import { podSpecPathOf } from "../start/needs.ts";
import { isStandIn } from "../start/stand-ins.ts";
import { type Causes, idOf, isGone, type Outage, type OutageCheck, subjectOfResult } from "./outage.ts";

const keepingMarks: Record<Deployer["tool"], string> = {
  kubectl: "leave it out of the pruning",
  helm: "annotate the live object with helm.sh/resource-policy=keep",
  flux: "annotate it with kustomize.toolkit.fluxcd.io/prune: disabled in an earlier change",
  argo: "annotate it with argocd.argoproj.io/sync-options: Prune=false,Delete=false in an earlier change",
};

function remedyFor(cause: SandboxApplyResult | undefined): string {
  const mark = keepingMarks[cause?.desired.manifest.root.deployer.tool ?? "kubectl"];
  return `Keep it under its name, or ${mark}. If the loss is meant, accept this finding.`;
}

/** The policy of a class that no manifest has is not known. */
function provisoOf({ spec: { storageClassName: name = "" } }: PersistentVolumeClaim, state: SandboxState): string {
  const storageClass = state.get(storageClasses, { name });
  return storageClass && isStandIn(storageClass) ? ", unless its class, which the plan cannot see, retains them" : "";
}

function lostClaims({ before, after }: SimulationResult, causes: Causes): Outage[] {
  const isLost = (claim: PersistentVolumeClaim) => {
    const now = after.get(persistentVolumeClaims, claim.metadata);
    return (
      claim.status.phase === "Bound" && !isGone(claim) && (isGone(now) || now?.metadata.uid !== claim.metadata.uid)
    );
  };
  return (
    before
      .all(persistentVolumeClaims)
      // A pod's ephemeral claim is meant to go with it, and a stand-in only gives way to its manifest.
      .filter(
        (claim) => isLost(claim) && controllerOf(claim)?.kind !== "Pod" && causes.resultOf(claim)?.action !== "create",
      )
      .flatMap((claim) => {
        const { namespace = "", name } = claim.metadata;
        const volume = before.get(persistentVolumes, { name: claim.spec.volumeName ?? "" });
        const isRetained = volume?.spec.persistentVolumeReclaimPolicy === "Retain";
        const own = causes.resultOf(claim);
        const owner = before
          .inNamespace(statefulSets, namespace)
          .find(({ metadata }) => name.includes(`-${metadata.name}-`));
        const suspects = [own, owner && causes.resultOf(owner), causes.resultFor(namespaces, { name: namespace })];
        const message = isRetained
          ? "The bound claim is deleted. Its volume is retained, but no claim can bind it until it is released by hand."
          : `The bound claim is deleted, and its volume and data with it${provisoOf(claim, before)}.`;
        const remedy =
          own || !owner
            ? remedyFor(own ?? suspects[2])
            : "Set the StatefulSet's persistentVolumeClaimRetentionPolicy to Retain first.";
        return causes.outage({
          code: "data-loss",
          subject: claim,
          path: [],
          suspects,
          message,
          remedy,
          isWarning: isRetained,
        });
      })
  );
}

/** The claims stay, but a workload that is renamed, or that names a new claim or an `emptyDir`, starts without what they hold. */
function abandonedClaims({ before, after }: SimulationResult, causes: Causes): Outage[] {
  const isNewAndEmpty = (claim: PersistentVolumeClaim | undefined) =>
    claim &&
    !before.get(persistentVolumeClaims, claim.metadata) &&
    !claim.spec.dataSourceRef &&
    claim.spec.volumeName === `pvc-${claim.metadata.uid}`;
  const mountsOf = (workload: Workload, state: SandboxState) =>
    podsOf(workload, state)
      .filter(isPodActive)
      .flatMap(({ metadata: { namespace }, spec }) =>
        (spec.volumes ?? []).flatMap(({ name: volume, persistentVolumeClaim }) => {
          const claim =
            persistentVolumeClaim &&
            state.get(persistentVolumeClaims, { namespace, name: persistentVolumeClaim.claimName });
          return claim ? { volume, claim } : [];
        }),
      );
  const inUse = new Set(
    topLevelWorkloads(after)
      .flatMap((each) => mountsOf(each, after))
      .map(({ claim }) => idOf(claim)),
  );
  const left = topLevelWorkloads(before).flatMap((old) =>
    mountsOf(old, before)
      .filter(({ claim }) => !inUse.has(idOf(claim)) && !isGone(after.get(persistentVolumeClaims, claim.metadata)))
      .map((mount) => ({ ...mount, old })),
  );
  if (left.length === 0) return [];
  return topLevelWorkloads(after).flatMap((workload) => {
    const fresh = new Set([
      ...mountsOf(workload, after).flatMap(({ volume, claim }) => (isNewAndEmpty(claim) ? volume : [])),
      ...(templateOf(workload)?.spec.volumes ?? []).flatMap(({ name, emptyDir }) => (emptyDir ? name : [])),
    ]);
    const isRenamedFrom = (old: Workload) =>
      causes.resultOf(workload)?.action === "create" &&
      causes.resultOf(old)?.action === "delete" &&
      old.metadata.namespace === workload.metadata.namespace;
    const names = left
      .filter(({ volume, old }) => fresh.has(volume) && (idOf(old) === idOf(workload) || isRenamedFrom(old)))
      .map(({ claim }) => claim.metadata.name);
    if (names.length === 0) return [];
    return causes.outage({
      code: "data-loss",
      subject: workload,
      path: [...podSpecPathOf(workload), "volumes"],
      suspects: [causes.resultOf(workload)],
      message: `Its pods start on new, empty volumes. The data stays behind in ${listed(distinct(names))}.`,
      remedy: "Keep the earlier names, or copy the data over first.",
      isWarning: true,
    });
  });
}

/** The objects of the start that a Namespace or a definition holds. Those that every namespace gets do not count. */
function contentsOf(
  { desired: { manifest, name } }: SandboxApplyResult,
  { before }: SimulationResult,
): readonly KubeObject[] {
  if (isOfResource(manifest.object, customResourceDefinitions))
    return before.snapshot.objects.get(parseResourceId(name)) ?? [];
  return [
    ...before.inNamespace(persistentVolumeClaims, name),
    ...topLevelWorkloads(before).filter(({ metadata }) => metadata.namespace === name),
  ];
}

/** The name of the claim that a volume is bound to, unless the change deletes that too. */
function lastingClaimOf(volumeName: string, { after }: SimulationResult): string | undefined {
  return after.all(persistentVolumeClaims).find((claim) => claim.spec.volumeName === volumeName && !isGone(claim))
    ?.metadata.name;
}

function lostContainers(simulation: SimulationResult, causes: Causes): Outage[] {
  const deleted = simulation.results.filter(({ action }) => action === "delete");
  const deletedIds = new Set(deleted.map(resultIdOf));
  return deleted.flatMap((result) => {
    const { object } = result.desired.manifest;
    const report = { code: "data-loss", subject: subjectOfResult(result), path: [], suspects: [result] } as const;
    const claim = isOfResource(object, persistentVolumes) && lastingClaimOf(result.desired.name, simulation);
    if (claim) {
      const message = `It is bound to the claim ${claim}, and stays terminating until that claim goes. Its deletion cannot be undone.`;
      return causes.outage({ ...report, message, remedy: remedyFor(result), isWarning: true });
    }
    const isNamespace = isOfResource(object, namespaces);
    if (!isNamespace && !isOfResource(object, customResourceDefinitions)) return [];
    const contents = contentsOf(result, simulation);
    if (!isNamespace && contents.length === 0) return [];
    // What the change deletes by name is meant to go. What goes only with its container may not be.
    const unmeant = contents.filter((each) => !deletedIds.has(idOf(each)));
    const among = unmeant.length > 0 ? `, among them ${listed(unmeant.map(titleOf), 5)}` : "";
    const message = `It is deleted, and with it every object ${isNamespace ? "in it" : "of its kind"}${among}.`;
    return causes.outage({ ...report, message, remedy: remedyFor(result), isWarning: unmeant.length === 0 });
  });
}

export const dataLosses: OutageCheck = (simulation, causes) =>
  [lostClaims, abandonedClaims, lostContainers].flatMap((check) => check(simulation, causes));
