// The results of migrating a file: its objects, its findings and its new content.
import type { Json } from "../model/values/json.ts";

export interface FoundFile {
  /** The absolute path, with links followed. */
  readonly path: string;
  /** The name that reports show. */
  readonly name: string;
  /** The name in the header of a diff. */
  readonly diffName: string;
  /** Whether the user named this very file. If so, it must parse whatever it holds. */
  readonly isNamed: boolean;
  /** Why the file is only searched for removed versions, and not migrated. */
  readonly skipped?: "ignored" | "name";
  /** Why the file or folder could not be opened. */
  readonly error?: unknown;
}

export const ruleDescriptions = {
  "removed-api": "The object uses an API version that Kubernetes no longer serves.",
  "unserved-api": "The release does not serve the API version, and there is none that the object can be moved to.",
  "outdated-field": "The object is on a current version, but holds a field or a reference from an old one.",
  "no-successor": "Kubernetes has removed the kind, and no other version of it remains.",
  "retired-annotation": "An annotation that once carried behaviour is now ignored.",
  selector: "A selector needs attention.",
  behaviour: "The current version behaves differently.",
  invalid: "The API would refuse the object.",
  "unsafe-edit": "The text gives no safe way to make a change.",
  template: "A template hides what the object will be.",
  "computed-type": "A template hides which API version the object has.",
  capabilities: "A chart tests for a removed API version, and renders something else without it.",
  kustomization: "A kustomization may not build the same objects once its files are migrated.",
  skipped: "A file that is not migrated holds a removed API version.",
  secret: "A diff of the file would show a Secret's values.",
  unreadable: "The file could not be read or written.",
} as const;

export type RuleId = keyof typeof ruleDescriptions;

export interface MigrationFinding {
  readonly line: number | undefined;
  /** An error needs a person to resolve it, and a warning does not. */
  readonly level: "error" | "warning";
  readonly rule: RuleId;
  /** The object that the finding is about, such as `Deployment web`. */
  readonly subject?: string;
  readonly message: string;
}

/** A field that the file leaves out, and whose default differs between the old version and the new. */
export interface DefaultNote {
  readonly field: string;
  readonly before: Json;
  readonly now: Json;
  /** Whether the old default was written into the file. */
  readonly kept: boolean;
}

export interface ObjectResult {
  readonly line: number;
  readonly apiVersion: string;
  readonly kind: string;
  readonly name: string;
  /** A reported object is left as it was. So is an unchecked one, whose type is not built in. */
  readonly outcome: "migrated" | "current" | "unchecked" | "reported";
  readonly migratedTo?: string;
  readonly defaults: readonly DefaultNote[];
}

export interface TextResult {
  readonly text: string;
  readonly objects: readonly ObjectResult[];
  readonly findings: readonly MigrationFinding[];
}

export const subjectOf = ({ kind, name }: Pick<ObjectResult, "kind" | "name">) => `${kind} ${name}`.trim();

export interface FileResult extends FoundFile, Omit<TextResult, "text"> {
  readonly before: Buffer;
  /** The migrated content. If nothing changes, this is the same Buffer as `before`. */
  readonly after: Buffer;
}

export const isChanged = ({ before, after }: FileResult) => before !== after;

/** Undoes all edits to a file, and adds an error that says why. */
export function withEditsUndone(file: FileResult, rule: RuleId, message: string): FileResult {
  const first = file.objects.find(({ outcome }) => outcome === "migrated");
  const objects = file.objects.map(
    (each): ObjectResult =>
      each.outcome === "migrated" ? { ...each, outcome: "reported", migratedTo: undefined, defaults: [] } : each,
  );
  const errors = file.findings.filter(({ level }) => level === "error");
  const finding: MigrationFinding = {
    line: first?.line,
    level: "error",
    rule,
    subject: first && subjectOf(first),
    message,
  };
  return { ...file, after: file.before, objects, findings: [...errors, finding] };
}

export function totalsOf(files: readonly FileResult[]) {
  const objects = files.flatMap((file) => file.objects);
  const findings = files.flatMap((file) => file.findings);
  const count = (wanted: ObjectResult["outcome"]) => objects.filter(({ outcome }) => outcome === wanted).length;
  return {
    files: files.filter(({ skipped }) => !skipped).length,
    changedFiles: files.filter(isChanged).length,
    unreadableFiles: files.filter((file) => file.findings.some(({ rule }) => rule === "unreadable")).length,
    migrated: count("migrated"),
    current: count("current"),
    unchecked: count("unchecked"),
    reported: count("reported"),
    errors: findings.filter(({ level }) => level === "error").length,
    warnings: findings.filter(({ level }) => level === "warning").length,
  };
}
