import { secrets } from "../../model/generated/resources.ts";
import type { Secret } from "../../model/generated/types.ts";
import { isDeleting, type KubeObject, keyOf } from "../../model/meta/object.ts";
import { own } from "../../model/values/json.ts";
import type { TracedWrite } from "../run/trace.ts";
import { addFields, comparedPartOf, type Fields, normalizer, type Stored } from "./fields.ts";
import type { Names } from "./names.ts";

/** An object, or all objects whose names fit one pattern, and what a run has done to it. */
export class Subject {
  readonly kind: string;
  readonly namespace: string | undefined;
  readonly name: string;
  readonly objects: Stored[] = [];
  /** Whether the operator or a step has written it. What only the cluster's controllers write is not compared. */
  isWritten = false;
  isStatusOperators = false;
  readonly creations = { all: 0, byOperator: 0 };
  readonly deletions = { all: 0, byOperator: 0 };
  /** For a Secret: how often the operator has replaced the value of each field. */
  readonly replacements = new Map<string, number>();

  constructor({ kind, metadata }: KubeObject, name: string) {
    this.kind = kind;
    this.namespace = metadata.namespace;
    this.name = name;
  }

  get label(): string {
    return `${this.kind} ${keyOf(this)}`;
  }

  count({ resource, object, previous, deleted, request }: TracedWrite): void {
    const beginsDeletion = previous && !isDeleting(previous) && (deleted || isDeleting(object));
    const tally = previous ? beginsDeletion && this.deletions : this.creations;
    if (tally) tally.all++;
    if (tally && request) tally.byOperator++;
    if (resource !== secrets.id || !request) return;
    for (const [key, value] of Object.entries((previous as Secret | undefined)?.data ?? {})) {
      const field = `data.${key}`;
      if (own((object as Secret).data, key) !== value)
        this.replacements.set(field, (this.replacements.get(field) ?? 0) + 1);
    }
  }
}

/** The state that some writes lead to, and the way there, in terms that are the same in every run. */
export class Outcome {
  readonly subjects = new Map<string, Subject>();
  readonly #names: Names;
  readonly #normalize: (text: string) => string;
  readonly #fields = new Map<string, Fields>();

  constructor(setUp: readonly Stored[], writes: readonly TracedWrite[], names: Names) {
    this.#names = names;
    const existing = new Map(setUp.map((stored) => [stored.object.metadata.uid, stored]));
    // Any operator may make a child for an owner that has just gone. The garbage collector sees to it, so it does not count.
    const ownerless = new Set<string>();
    for (const write of writes) {
      const { uid, ownerReferences = [] } = write.object.metadata;
      const isOwnerless = ownerReferences.length > 0 && !ownerReferences.some((owner) => existing.has(owner.uid));
      if (!write.previous && isOwnerless) ownerless.add(uid);
      if (write.deleted) existing.delete(uid);
      else existing.set(uid, write);
      const subject = this.#subjectOf(write.object);
      subject.isWritten ||= write.isByStep || write.request !== undefined;
      subject.isStatusOperators ||= write.request?.subresource === "status";
      if (!ownerless.has(uid)) subject.count(write);
    }
    for (const stored of existing.values()) this.#subjectOf(stored.object).objects.push(stored);
    this.#normalize = normalizer([...setUp, ...writes], (uid) => existing.has(uid), names);
  }

  countOf(label: string): number {
    return this.subjects.get(label)?.objects.length ?? 0;
  }

  fieldsOf(label: string): Fields {
    const known = this.#fields.get(label);
    if (known) return known;
    const fields: Fields = new Map();
    const { objects = [], isStatusOperators = false } = this.subjects.get(label) ?? {};
    for (const stored of objects) addFields(fields, comparedPartOf(stored, isStatusOperators), this.#normalize);
    for (const { values } of fields.values()) values.sort();
    this.#fields.set(label, fields);
    return fields;
  }

  #subjectOf(object: KubeObject): Subject {
    const fresh = new Subject(object, this.#names.patternOf(object.metadata.name));
    const subject = this.subjects.get(fresh.label) ?? fresh;
    this.subjects.set(subject.label, subject);
    return subject;
  }
}
