// Migrates the objects of one document. They are edited together, because they may share anchors and a list's type.

import { workloadKinds } from "../api/legacy/conversions.ts";
import { faultsOf } from "../api/standalone.ts";
import type { EditableDocument } from "../manifests/editing/document.ts";
import { type Edit, UnsafeEdit } from "../manifests/editing/edit.ts";
import { builtInResources } from "../model/generated/resources.ts";
import type { Clock } from "../model/interfaces/clock.ts";
import { parseApiVersion } from "../model/meta/resource.ts";
import { findApiVersion, findUnservedApi, outdatedVersions, servedTypesOf } from "../model/release/api-versions.ts";
import { releaseNearest } from "../model/release/release.ts";
import { formatPath, type Path } from "../model/schema/decode-error.ts";
import { isJsonArray, isJsonObject, type Json } from "../model/values/json.ts";
import { startsWith, valueAt } from "../model/values/paths.ts";
import type { LiveSelectors } from "./live.ts";
import { type MigrationContext, type MigrationRule, ObjectMigration, placeholder } from "./object-migration.ts";
import { adviceFor, reportAnnotations } from "./rules/advice.ts";
import { stagesFor } from "./rules/index.ts";
import { mendReferences } from "./rules/references.ts";

export type RenderedFacts = Pick<MigrationContext, "renderedVersions" | "renderedPortField">;

export interface MigrationOptions extends MigrationContext {
  readonly clock: Clock;
  readonly liveSelectorOf?: LiveSelectors;
}

interface LocatedObject {
  readonly root: Path;
  readonly apiVersion: string;
  readonly kind: string;
}

const changedKinds = new Set(outdatedVersions.map(({ kind }) => kind));
const currentTypes = new Set(outdatedVersions.map(({ stableVersion, kind }) => `${stableVersion} ${kind}`));
const oldGroups = new Set(outdatedVersions.map(({ apiVersion }) => parseApiVersion(apiVersion).group));

/** Whether a template spells out a group that has no removed versions, as in `example.com/{{ .Values.version }}`. */
function isInOtherGroup(migration: ObjectMigration): boolean {
  const group = /^([\w.-]+)\//.exec(migration.textAt(["apiVersion"]))?.[1];
  return group !== undefined && !oldGroups.has(group) && !migration.isConditional(["apiVersion"]);
}

/**
 * Finds the objects in a document. The items of a typed list, such as a `DeploymentList`, need not repeat their type.
 */
function objectsIn(value: Json, root: Path = [], listed?: Omit<LocatedObject, "root">): LocatedObject[] {
  if (!isJsonObject(value)) return [];
  const { apiVersion, kind } = !value.apiVersion && !value.kind && listed ? listed : value;
  if (typeof apiVersion !== "string" || typeof kind !== "string") return [];
  if (!isJsonArray(value.items)) return [{ root, apiVersion, kind }];
  const itemType = { apiVersion, kind: kind.replace(/List$/, "") };
  return value.items.flatMap((item, index) => objectsIn(item, [...root, "items", index], itemType));
}

export const unservedApiOf = (migration: ObjectMigration) => findUnservedApi(migration, migration.context.target);

/** The version that the object has once it is migrated. */
export const finalVersionOf = (migration: ObjectMigration) =>
  unservedApiOf(migration)?.successor ?? migration.apiVersion;

function changeVersion(migration: ObjectMigration): void {
  const removed = unservedApiOf(migration);
  const isUnknown = (key: string) =>
    migration.isTemplate && (migration.isUncertain([key]) || placeholder.test(migration.textAt([key])));
  const mayBeOld = isUnknown("kind")
    ? isUnknown("apiVersion") || outdatedVersions.some(({ apiVersion }) => apiVersion === migration.apiVersion)
    : changedKinds.has(migration.kind) &&
      isUnknown("apiVersion") &&
      (!removed || !migration.isComputed(["apiVersion"]));
  const isKnownCurrent = !removed && migration.context.renderedVersions?.get(migration.kind) === migration.apiVersion;
  if (mayBeOld && !isKnownCurrent && !isInOtherGroup(migration))
    return migration.refuse(
      "computed-type",
      ["apiVersion"],
      "the template chooses the type: make sure that it can only choose a current one",
    );
  if (mayBeOld && isKnownCurrent) {
    const advice = "on a release for which it chooses another, they will not fit";
    migration.warn(
      "template",
      ["apiVersion"],
      `the fields now suit ${migration.apiVersion}, which the template chooses: ${advice}`,
    );
  }
  if (!removed) return refuseIfNeverServed(migration);
  if (!removed.successor) {
    const { apiVersion, kind, why, stableVersion, until = Infinity } = removed;
    const { target } = migration.context;
    if (target > until && !stableVersion)
      return migration.refuse(
        "no-successor",
        ["apiVersion"],
        `${apiVersion} ${kind} ${why}, with no successor: ${adviceFor(kind)}`,
      );
    const other = servedTypesOf(target).findLast((type) => type.kind === kind)?.apiVersion;
    const advice = other ? `rewrite it for ${other}` : `1.${target} serves no other version of it`;
    return migration.refuse("unserved-api", ["apiVersion"], `${apiVersion} ${kind} ${why}: ${advice}`);
  }
  if (migration.has(["apiVersion"])) migration.set(["apiVersion"], removed.successor);
  migration.isEdited = true;
}

/**
 * Refuses a type that never existed, such as an Ingress that a search and replace made `apps/v1`. Only groups with no
 * kinds behind feature gates are checked.
 */
function refuseIfNeverServed(migration: ObjectMigration): void {
  const { apiVersion, kind } = migration;
  if (!/^(extensions|apps|batch|policy|autoscaling|rbac\.authorization\.k8s\.io)\/\w+$/.test(apiVersion)) return;
  const served = builtInResources.filter((resource) => resource.kind === kind).map((resource) => resource.apiVersion);
  if (findApiVersion(migration) || migration.isComputed(["kind"])) return;
  const advice = served[0] ? `rewrite it for ${served[0]}` : "check the kind";
  migration.refuse("invalid", ["apiVersion"], `${apiVersion} has never had the kind ${kind}: ${advice}`);
}

function rulesOf(migration: ObjectMigration): MigrationRule[][] {
  const [first = () => {}, ...later] = stagesFor(
    unservedApiOf(migration)?.stableVersion ?? migration.apiVersion,
    migration.kind,
  );
  const unlessRefused = (rule: MigrationRule) => (each: ObjectMigration) => each.isRefused || rule(each);
  return [
    [changeVersion, reportAnnotations, unlessRefused(mendReferences), unlessRefused(first)],
    ...later.map((rule) => [rule]),
  ];
}

/** Returns the edit that changes the version of a typed list, which its items share. */
function wrapperEdits({ value }: EditableDocument, target: number): Edit[] {
  if (!isJsonObject(value) || !isJsonArray(value.items)) return [];
  const itemType = { apiVersion: String(value.apiVersion), kind: String(value.kind).replace(/List$/, "") };
  const successor = findUnservedApi(itemType, target)?.successor;
  return successor ? [{ type: "set", path: ["apiVersion"], value: successor }] : [];
}

/**
 * Runs the rules stage by stage, and returns the edited document. It stops at the first stage that refuses an object.
 */
function runStages(
  original: EditableDocument,
  migrations: readonly ObjectMigration[],
  extra: readonly Edit[],
): EditableDocument {
  const plans = migrations.map((migration) => ({ migration, stages: rulesOf(migration) }));
  let document = original;
  for (let stage = 0; stage === 0 || plans.some(({ stages }) => stage < stages.length); stage++) {
    const edits = plans.flatMap(({ migration, stages }) => migration.runStage(document, stages[stage] ?? []));
    if (migrations.some(({ isRefused }) => isRefused)) break;
    if (stage === 0) edits.push(...extra);
    try {
      if (edits.length > 0) document = document.edited(edits);
    } catch (error) {
      if (!(error instanceof UnsafeEdit)) throw error;
      refuseUnsafeEdit(migrations, error);
      break;
    }
  }
  return document;
}

function refuseUnsafeEdit(migrations: readonly ObjectMigration[], { path, message }: UnsafeEdit): void {
  const edited = migrations.filter(({ isEdited }) => isEdited);
  const owner = edited.find(({ root }) => startsWith(path, root));
  for (const migration of owner ? [owner] : edited) {
    const own = owner ? path.slice(migration.root.length) : [];
    const what = formatPath(owner ? own : path) || "it";
    migration.refuse(
      "unsafe-edit",
      own,
      `${what} cannot be edited safely, because ${message}: migrate this object by hand`,
    );
  }
}

async function validate(migration: ObjectMigration, { value }: EditableDocument, clock: Clock): Promise<void> {
  const object = valueAt(value, migration.root);
  const { kind, isEdited, isTemplate, context } = migration;
  if (!isEdited || isTemplate || context.isPatch || !isJsonObject(object)) return;
  const apiVersion = finalVersionOf(migration);
  if (!currentTypes.has(`${apiVersion} ${kind}`)) return;
  for (const { path, message } of await faultsOf(
    { ...object, apiVersion, kind },
    releaseNearest(context.target),
    clock,
  )) {
    const given = message.includes("Invalid value") ? message : valueAt(object, path);
    const isUnfilled = typeof given === "string" && placeholder.test(given) && !message.startsWith("unknown field");
    if (!isUnfilled) migration.refuse("invalid", path, `${apiVersion} would refuse it: ${message}`);
  }
}

/**
 * Migrates a document. An object that cannot be migrated is left as it is, and the others are tried again without it.
 */
export async function migrateDocument(
  original: EditableDocument,
  settings: MigrationOptions,
): Promise<{ text: string; migrations: ObjectMigration[] }> {
  const migrations = objectsIn(original.value).map(({ root, apiVersion, kind }) => {
    const isFromHelper = /^\{\{ (template|include) [^{}]*\}\}$/.test(original.template?.unmask(apiVersion) ?? "");
    const rendered = { apiVersion: settings.renderedVersions?.get(kind) ?? apiVersion, kind };
    // A removed version must be replaced, which can be done to a call but not to the branches of a condition.
    const isChosen = original.isUncertain([...root, "apiVersion"]) && !findUnservedApi(rendered, settings.target);
    return new ObjectMigration(original, root, isFromHelper || isChosen ? rendered : { apiVersion, kind }, settings);
  });
  for (const migration of migrations) {
    const isWorkload = workloadKinds.includes(migration.kind) && finalVersionOf(migration) === "apps/v1";
    if (settings.liveSelectorOf && isWorkload && !settings.isPatch) await settings.liveSelectorOf(migration);
  }
  const wrapper = wrapperEdits(original, settings.target);
  for (;;) {
    const active = migrations.filter(({ isRefused }) => !isRefused);
    if (wrapper.length > 0 && active.length < migrations.length) {
      for (const migration of active)
        migration.refuse("unsafe-edit", [], "it shares its list's version with an object that needs a person");
      return { text: original.text, migrations };
    }
    for (const migration of active) migration.restart();
    const document = runStages(original, active, wrapper);
    if (active.some(({ isRefused }) => isRefused)) continue;
    for (const migration of active) await validate(migration, document, settings.clock);
    if (!active.some(({ isRefused }) => isRefused)) return { text: document.text, migrations };
  }
}
