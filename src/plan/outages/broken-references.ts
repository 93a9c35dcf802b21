// References that the change leaves without their target.

import { ingressClasses, serviceAccounts } from "../../model/generated/resources.ts";
import { deepEqual, type JsonObject } from "../../model/values/json.ts";
import type { SimulationResult } from "../analysis/simulation-result.ts";
import { isCustom, manifestIdOf } from "../deployers/root.ts";
import type { Change } from "../plan-request.ts";
import type { SandboxState } from "../sandbox/state.ts";
import { isGone, type OutageCheck, type Subject, subjectOfResult } from "./outage.ts";
import { isRoute, type Reference, referencesOf, referringResources } from "./references.ts";

const MISSING = "does not exist";

function problemIn(state: SandboxState, { resource, name, namespace, lackIn }: Reference): string | undefined {
  const target = state.get(resource, { name, namespace: resource.namespaced ? namespace : undefined });
  return !target || isGone(target) ? MISSING : lackIn?.(target, state);
}

interface Referrer {
  readonly subject: Subject;
  readonly current: readonly Reference[];
  readonly earlier: readonly Reference[];
}

/** Routes are read from their manifests, because their definitions are seldom in the sandbox. */
function referrersOf({ before, after, results, writtenById }: SimulationResult): Referrer[] {
  const referrerOf = (subject: Subject, current: JsonObject, earlier: JsonObject | undefined) => ({
    subject,
    current: referencesOf(current, subject.metadata.namespace),
    earlier: earlier ? referencesOf(earlier, subject.metadata.namespace) : [],
  });
  const routes = results.filter(
    ({ desired, action }) => isRoute(desired.manifest.object) && action !== "delete" && action !== "rejected",
  );
  return [
    ...referringResources.flatMap((resource) =>
      after
        .all(resource)
        .flatMap((object) => (isGone(object) ? [] : referrerOf(object, object, before.get(resource, object.metadata)))),
    ),
    ...routes.map((result) => {
      const { manifest } = result.desired;
      return referrerOf(
        subjectOfResult(result),
        manifest.object,
        result.live ?? writtenById.get(manifestIdOf(manifest))?.object,
      );
    }),
  ];
}

export const brokenReferences: OutageCheck = (simulation, causes) => {
  const { before, after, change } = simulation;
  return referrersOf(simulation).flatMap(({ subject, current, earlier }) =>
    current.flatMap((reference) => {
      const problem = problemIn(after, reference);
      if (!problem) return [];
      const { resource, name, namespace, path } = reference;
      const isSameTarget = (old: Reference) =>
        old.resource === resource && old.name === name && old.namespace === namespace;
      if (earlier.some((old) => isSameTarget(old) && problemIn(before, old) === problem)) return [];
      // A target that the plan never saw may come from elsewhere. It counts only in place of one that was there.
      const isUnseen = problem === MISSING && problemIn(before, reference) === MISSING;
      const replaced = earlier.find((old) => deepEqual(old.path, path) && !problemIn(before, old));
      if (isUnseen && !replaced) return [];
      // A new autoscaler has lost no request, and admission may well add one.
      if (earlier.length === 0 && problem.startsWith("requests no")) return [];
      return causes.outage({
        code: "broken-reference",
        subject,
        path,
        suspects: [
          ...(earlier.some(isSameTarget) ? [causes.resultFor(resource, reference)] : []),
          causes.resultOf(subject),
        ],
        message: `It names ${resource.kind} ${name}, which ${problem}.`,
        remedy: "Change the reference together with its target.",
        // An account that is gone needs no rights, and an object that is new breaks nothing that worked.
        isWarning:
          (problem === MISSING && !change.copy && mayComeFromElsewhere(change, reference, isUnseen)) ||
          (resource === serviceAccounts && !isUnseen) ||
          earlier.length === 0,
      });
    }),
  );
};

/** Whether the target may be made by a root that was not rendered, by an operator, or with the cluster. */
function mayComeFromElsewhere({ surroundings, manifests, history }: Change, target: Reference, isUnseen: boolean) {
  const { resource, namespace } = target;
  const unread = surroundings?.unread ?? [];
  if (isUnseen)
    return (
      resource === ingressClasses ||
      unread.length > 0 ||
      manifests.some((manifest) => isCustom(manifest) && !isRoute(manifest.object))
    );
  // A chart that the change adds may take over what the change deletes.
  const earlierIds = new Set(history.map(manifestIdOf));
  return unread.some(
    (root) =>
      root.declaredBy &&
      !earlierIds.has(manifestIdOf(root.declaredBy)) &&
      (!resource.namespaced || root.namespace === namespace),
  );
}
