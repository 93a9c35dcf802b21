// An apply that succeeds, and leaves an object that is not what its manifest says.

import { findValueMistake } from "../../manifests/check.ts";
import { pods, secrets } from "../../model/generated/resources.ts";
import { canonicalize } from "../../model/schema/canonical.ts";
import { formatPath, type Path } from "../../model/schema/decode-error.ts";
import { allSchemas, structSchema } from "../../model/schema/schema.ts";
import type { JsonObject } from "../../model/values/json.ts";
import {
  deepEqual,
  isJsonArray,
  isJsonObject,
  type Json,
  own,
  stringifyJson,
  without,
} from "../../model/values/json.ts";
import { valueAt } from "../../model/values/paths.ts";
import { lastAppliedObjectOf } from "../apply/apply-result.ts";
import { hasVariable } from "../apply/unknown-values.ts";
import { withIgnoredValuesOf } from "../deployers/ignored-fields.ts";
import { manifestIdOf } from "../deployers/root.ts";
import { objectAt } from "../fields.ts";
import { asExisting } from "../findings/existing.ts";
import { asWarning, finding } from "../findings/finding.ts";
import { listed } from "../report/wording.ts";
import { podSpecPathOf } from "../start/needs.ts";
import type { OutageCheck } from "./outage.ts";

/** Whether all that is written in a value is also in the stored one, which has defaults besides. */
function isPartOf(written: Json | undefined, stored: Json | undefined): boolean {
  // Decoding gives some absent fields, such as `targetPort`, a zero value, which the server replaces by a default.
  if (written === undefined || written === null || written === 0 || written === "") return true;
  if (isJsonObject(written))
    return Object.entries(written).every(([key, value]) => isPartOf(value, valueAt(stored, [key])));
  if (!isJsonArray(written)) return deepEqual(written, stored);
  return written.every((item) => isJsonArray(stored) && stored.some((each) => isPartOf(item, each)));
}

function namesake(item: Json, list: Json | undefined): Json | undefined {
  const name = valueAt(item, ["name"]);
  const found = isJsonArray(list) ? list.filter((each) => name && valueAt(each, ["name"]) === name) : [];
  return found.length === 1 ? found[0] : undefined;
}

interface Mismatch {
  readonly path: Path;
  readonly isLeftOver: boolean;
}

/** The first field in which the stored value lacks what is written, or keeps an item that only the earlier one had. */
function mismatchOf(
  written: Json | undefined,
  stored: Json | undefined,
  earlier: Json | undefined,
  path: Path,
): Mismatch | undefined {
  if (isJsonObject(written)) {
    const below = (key: string) =>
      mismatchOf(own(written, key), valueAt(stored, [key]), valueAt(earlier, [key]), [...path, key]);
    return Object.keys(written).map(below).find(Boolean);
  }
  if (!isJsonArray(written)) return isPartOf(written, stored) ? undefined : { path, isLeftOver: false };
  const ofItems = written.map((item, index) => {
    const counterpart = namesake(item, written) && namesake(item, stored);
    if (counterpart) return mismatchOf(item, counterpart, namesake(item, earlier), [...path, index]);
    return isPartOf([item], stored) ? undefined : { path: [...path, index], isLeftOver: false };
  });
  const isLeftOver = (item: Json) =>
    !written.some((each) => isPartOf(each, item)) &&
    isJsonArray(earlier) &&
    earlier.some((each) => isPartOf(each, item));
  return (
    ofItems.find(Boolean) ?? (isJsonArray(stored) && stored.some(isLeftOver) ? { path, isLeftOver: true } : undefined)
  );
}

/** The server copies a pod's account into its deprecated field, and back from there if the manifest drops it. */
function keptAccountOf(written: JsonObject, stored: JsonObject, earlier: JsonObject): Path | undefined {
  const path = [...podSpecPathOf(stored), "serviceAccountName"];
  const account = valueAt(earlier, path);
  const isDropped =
    account && account !== "default" && !valueAt(written, path) && !valueAt(written, path.with(-1, "serviceAccount"));
  return isDropped && valueAt(stored, path) === account ? path : undefined;
}

/** A patch removes a key from `stringData`, which is never stored, and so leaves it in `data`. */
export const keptSecretKeys: OutageCheck = ({ results, writtenById }) => {
  return results.flatMap(({ desired: { manifest, resource }, live, stored }) => {
    if (resource?.id !== secrets.id || !live || !stored) return [];
    const earlier = writtenById.get(manifestIdOf(manifest))?.object ?? lastAppliedObjectOf(live);
    const wanted = { ...objectAt(manifest.object, "data"), ...objectAt(manifest.object, "stringData") };
    const kept = Object.keys(objectAt(earlier, "stringData")).filter(
      (key) => !Object.hasOwn(wanted, key) && Object.hasOwn(objectAt(stored, "data"), key),
    );
    if (kept.length === 0) return [];
    const message = `The apply succeeds, but the Secret keeps ${listed(kept)}, which the server copied from stringData to data.`;
    const remedy = "Write the whole Secret once, with kubectl replace.";
    return {
      subject: stored,
      finding: asWarning(finding("result-differs", { manifest, path: ["stringData"] }, message, remedy)),
    };
  });
};

export const differingResults: OutageCheck = ({ results, writtenById }) => {
  return results.flatMap(({ desired: { manifest, resource }, live, stored, isRecreated }) => {
    // Admission edits a pod, and the server moves a Secret's `stringData`.
    const schemaName = resource && ![pods.id, secrets.id].includes(resource.id) && allSchemas.nameOfKind(resource);
    if (!live || !stored || !schemaName || isRecreated || hasVariable(stringifyJson(manifest.object))) return [];
    const earlier = writtenById.get(manifestIdOf(manifest))?.object ?? lastAppliedObjectOf(live);
    if (deepEqual(earlier, manifest.object)) return [];
    const canonical = (object: Json | undefined) =>
      isJsonObject(object) && !findValueMistake(object)
        ? without(canonicalize<JsonObject>(object, structSchema(schemaName)), "apiVersion", "metadata", "status")
        : {};
    const [now, before] = [canonical(withIgnoredValuesOf(live, manifest.object, manifest)), canonical(earlier)];
    const account = keptAccountOf(now, stored, before);
    if (account) {
      const message = `The apply succeeds, but the pods keep their account, because the server copied it to the field serviceAccount.`;
      const found = finding(
        "result-differs",
        { manifest, path: account },
        message,
        "Set serviceAccountName to default.",
      );
      return { subject: stored, finding: found };
    }
    const mismatch = mismatchOf(now, stored, before, []);
    if (!mismatch) return [];
    const { path, isLeftOver } = mismatch;
    const effect = isLeftOver ? "keeps an item that the manifest drops" : "does not end up as the manifest has it";
    const message = `The apply succeeds, but ${formatPath(path)} ${effect}. A patch takes the items of a list that share a key, such as a port's number or a variable's name, for one.`;
    const remedy =
      "Write the whole object once, with kubectl replace. Later applies then find it as the manifest has it.";
    const found = finding("result-differs", { manifest, path }, message, remedy);
    const isExisting = deepEqual(mismatchOf(before, live, undefined, []), mismatch);
    return { subject: stored, finding: isExisting ? asExisting(found) : found };
  });
};
