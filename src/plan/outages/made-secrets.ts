// Secrets that an operator deletes, or takes a key from, because of a change to the object that it makes them from.

import { manifestIdOf, nameOf } from "../deployers/root.ts";
import { idsMadeByOperators } from "../start/assumed-objects.ts";
import { needIdOf, needsOf } from "../start/needs.ts";
import { secretMakersIn } from "../start/secret-makers.ts";
import { type OutageCheck, subjectOfResult } from "./outage.ts";

export const lostMadeSecrets: OutageCheck = ({ change: { history, manifests }, results }, causes) => {
  const [earlier, current] = [secretMakersIn(history), secretMakersIn(manifests)];
  if (earlier.size === 0) return [];
  const provided = new Set([...manifests.map(manifestIdOf), ...idsMadeByOperators(manifests)]);
  const resultsById = new Map(results.map((result) => [manifestIdOf(result.desired.manifest), result]));
  const readBefore = new Set(history.flatMap(needsOf).flatMap((need) => need.keys.map((key) => needIdOf(need) + key)));
  const readers = results.filter(({ action }) => action !== "delete" && action !== "rejected");
  return readers.flatMap((reader) => {
    const reported = new Set<string>();
    return needsOf(reader.desired.manifest).flatMap((need) => {
      const id = needIdOf(need);
      const [old, now] = [earlier.get(id), current.get(id)];
      if (!old || reported.has(id)) return [];
      // A key that is newly read and missing holds the rollout, which has a finding of its own.
      const isLost = (key: string) => readBefore.has(id + key) && old.keys?.includes(key) && !now?.keys?.includes(key);
      const lostKey = now?.keys && need.keys.find(isLost);
      if (provided.has(id) && !lostKey) return [];
      reported.add(id);
      const { manifest } = now ?? old;
      const maker = `${manifest.object.kind} ${nameOf(manifest)}`;
      return causes.outage({
        code: lostKey ? "cannot-replace" : "missing-config",
        subject: subjectOfResult(reader),
        path: need.path,
        suspects: [resultsById.get(manifestIdOf(manifest))],
        message: lostKey
          ? `Its next pod lacks the key ${lostKey} of Secret ${need.name}, which ${maker} no longer has.`
          : `Its next pod lacks Secret ${need.name}, which ${maker} no longer makes.`,
        remedy: "Provide it, or remove the reference.",
        isWarning: !lostKey,
      });
    });
  });
};
