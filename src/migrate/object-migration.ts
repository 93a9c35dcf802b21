// The migration of one object: what rules may read of it, and the edits and findings that they produce.
import type { OldDefault } from "../api/legacy/conversions.ts";
import type { EditableDocument } from "../manifests/editing/document.ts";
import { type Edit, type EditValue, type KeyPosition, ValueReference } from "../manifests/editing/edit.ts";
import { Template } from "../manifests/editing/template.ts";
import type { LabelSelector } from "../model/generated/types.ts";
import { formatPath, type Path } from "../model/schema/decode-error.ts";
import { isJsonArray, isJsonObject, type Json, type JsonObject, stringifyJson } from "../model/values/json.ts";
import { valueAt } from "../model/values/paths.ts";
import type { DefaultNote, MigrationFinding, RuleId } from "./report.ts";

export type DefaultsLevel = "safe" | "all" | "none";

export interface MigrationContext {
  /** The minor version of the release that the objects must suit. */
  readonly target: number;
  readonly defaults: DefaultsLevel;
  /** Whether the object is a kustomize patch, which holds only some of an object's fields. */
  readonly isPatch?: boolean;
  /** The name of a kustomization whose `commonLabels` are added to the object's selector. */
  readonly labelledBy?: string;
  /** Evaluates a template action, such as `.Values.port`, with the chart's default values. */
  evaluate?(action: string): Json | undefined;
  /** The version that a template renders with the default values, by kind, where its text does not tell. */
  readonly renderedVersions?: ReadonlyMap<string, string>;
  /** What all the `servicePort` fields that a template renders are, if they are alike. */
  readonly renderedPortField?: "number" | "name" | undefined;
}

export type PathFinding = Omit<MigrationFinding, "line" | "subject"> & { readonly path: Path };

/** One step of a migration. All rules in a stage see the same object, and the next stage sees their edits. */
export type MigrationRule = (migration: ObjectMigration) => void;

/** Matches a value that a tool such as envsubst or Helm fills in later. */
export const placeholder = /\{\{.*\}\}|\$\{?\(?[A-Za-z_]/;

export class ObjectMigration {
  /** The object's `apiVersion` in the file, before any edit. */
  readonly apiVersion: string;
  readonly kind: string;
  readonly root: Path;
  readonly context: MigrationContext;
  readonly findings: PathFinding[] = [];
  readonly defaults: DefaultNote[] = [];
  liveSelector: LabelSelector | undefined;
  /** Why `--live` found no selector for this object. */
  whyNoLiveSelector: string | undefined;
  isEdited = false;
  isRefused = false;
  #document: EditableDocument;
  #edits: Edit[] = [];

  constructor(
    document: EditableDocument,
    root: Path,
    type: { apiVersion: string; kind: string },
    context: MigrationContext,
  ) {
    this.#document = document;
    this.root = root;
    this.apiVersion = type.apiVersion;
    this.kind = type.kind;
    this.context = context;
  }

  get isTemplate(): boolean {
    return this.#document.template !== undefined;
  }

  /** Discards the results so far, so that the document can be migrated again without an object that was refused. */
  restart(): void {
    this.findings.length = 0;
    this.defaults.length = 0;
    this.isEdited = false;
  }

  /** Runs rules against a document, and returns the edits that they ask for. */
  runStage(document: EditableDocument, rules: readonly MigrationRule[]): Edit[] {
    this.#document = document;
    this.#edits = [];
    for (const rule of rules) rule(this);
    return this.#edits;
  }

  at(path: Path): Json | undefined {
    return valueAt(this.#document.value, this.#rooted(path));
  }

  has(path: Path): boolean {
    return this.at(path) != null;
  }

  mapAt(path: Path): JsonObject {
    const value = this.at(path);
    return isJsonObject(value) ? value : {};
  }

  /** Returns the path of each item of the list at `path`. */
  itemsAt(path: Path): Path[] {
    const list = this.at(path);
    return isJsonArray(list) ? list.map((_, index) => [...path, index]) : [];
  }

  /** Returns a value as text, with a template's actions as the user wrote them. */
  textAt(path: Path): string {
    const value = this.at(path) ?? "";
    const text = typeof value === "string" ? value : stringifyJson(value);
    return this.#document.template?.unmask(text) ?? text;
  }

  isComputed(path: Path): boolean {
    return this.isTemplate && Template.isMasked(this.at(path));
  }

  isUncertain(path: Path): boolean {
    return this.#document.isUncertain(this.#rooted(path));
  }

  isConditional(path: Path): boolean {
    return this.#document.isConditional(this.#rooted(path));
  }

  isWrittenByAction(path: Path): boolean {
    return this.#document.isWrittenByAction(this.#rooted(path));
  }

  copyOf(path: Path): ValueReference {
    return new ValueReference(this.#rooted(path));
  }

  /** Removes a value, and returns a reference with which `set` can put it elsewhere. */
  take(path: Path): ValueReference {
    this.remove(path);
    return new ValueReference(this.#rooted(path), true);
  }

  set(path: Path, value: EditValue, near?: KeyPosition): void {
    this.#edit({ type: "set", path, value, near });
  }

  insertAfter(path: Path, value: EditValue): void {
    this.#edit({ type: "insertAfter", path, value });
  }

  /** Removes a key. Like `rename` and `nest`, it does nothing if the key is absent. */
  remove(path: Path): void {
    if (this.at(path) !== undefined) this.#edit({ type: "remove", path });
  }

  rename(path: Path, to: string): void {
    if (this.at(path) === undefined) return;
    if (this.has([...path.slice(0, -1), to])) this.refuse("invalid", path, `${to} is set too: keep one of the two`);
    else this.#edit({ type: "rename", path, to });
  }

  /** Moves `parent.key` to a path below the same parent. */
  nest(parent: Path, key: string, ...below: string[]): void {
    const from = [...parent, key];
    if (this.at(from) !== undefined) this.set([...parent, ...below], this.take(from), { before: key });
  }

  /** Writes out a default of the old version, if the level of `--defaults` asks for that. */
  keepDefault({ path, before, now, changesBehaviour, onlyIf }: OldDefault, base: Path = [], near?: KeyPosition): void {
    const field = [...base, ...path];
    const condition = onlyIf && [...base, ...onlyIf.path];
    if (this.context.isPatch || this.has(field)) return;
    if (condition && !this.isComputed(condition) && (this.at(condition) ?? onlyIf.is) !== onlyIf.is) return;
    const isWanted = this.keepsOldDefault(changesBehaviour);
    const isUncertain = this.isUncertain(field) || (condition !== undefined && this.isComputed(condition));
    if (isWanted && isUncertain) {
      const advice = `where it is left out, it was ${before} and is now ${now}`;
      this.warn("template", field, `the template decides ${formatPath(field)}: ${advice}`);
    } else if (isWanted) this.set(field, before, near);
    this.noteDefault({ field: formatPath(field), before, now, kept: isWanted && !isUncertain });
  }

  keepsOldDefault(changesBehaviour: boolean): boolean {
    const { defaults } = this.context;
    return defaults === "all" || (defaults === "safe" && changesBehaviour);
  }

  noteDefault(note: DefaultNote): void {
    this.defaults.push(note);
  }

  warn(rule: RuleId, path: Path, message: string): void {
    this.findings.push({ level: "warning", rule, path, message });
  }

  /** Records an error for a person to resolve. The rest of the object is still migrated. */
  report(rule: RuleId, path: Path, message: string): void {
    this.findings.push({ level: "error", rule, path, message });
  }

  /** Records an error, and leaves the whole object as it is. */
  refuse(rule: RuleId, path: Path, message: string): void {
    this.isRefused = true;
    this.report(rule, path, message);
  }

  #rooted(path: Path): Path {
    return this.root.length === 0 ? path : [...this.root, ...path];
  }

  #edit(edit: Edit): void {
    this.isEdited = true;
    this.#edits.push({ ...edit, path: this.#rooted(edit.path) });
  }
}
