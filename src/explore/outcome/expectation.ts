import { secrets } from "../../model/generated/resources.ts";
import { counted } from "../../model/values/wording.ts";
import type { Difference } from "../report.ts";
import { type Copy, copiesIn, isIntact } from "./copies.ts";
import { ExpectedFields, type FieldMismatch } from "./expected-fields.ts";
import type { Outcome, Subject } from "./outcome.ts";

const VALUE_LENGTH_MAX = 120;

const times = (count: number) => ["never", "once", "twice"][count] ?? `${count} times`;

function differenceOf(type: Difference["type"], subject: Subject, text: string, field?: string): Difference {
  const { kind, namespace, name, label } = subject;
  return { type, object: { kind, namespace, name }, field, message: `${label} ${text}` };
}

function countDifference(subject: Subject, expected: number, actual: number): Difference {
  const type = actual < expected ? "missing" : "extra";
  if (actual + expected === 1)
    return differenceOf(type, subject, actual ? "exists, and does not without the fault" : "is missing");
  return differenceOf(type, subject, `matches ${counted(actual, "object")}, and ${expected} without the fault`);
}

function fieldDifference(subject: Subject, { path, expected, actual }: FieldMismatch, scrub: Scrub): Difference {
  const isSecret = subject.objects[0]?.resource === secrets.id && /^(data|metadata\.annotations)\./.test(path);
  const show = (values: readonly string[] | undefined, hidden: string) => {
    if (values?.length === 0) return "nothing";
    if (!values || isSecret) return hidden;
    const text = values.map((value) => JSON.stringify(scrub(value))).join(", ");
    return text.length > VALUE_LENGTH_MAX ? `${text.slice(0, VALUE_LENGTH_MAX)}…` : text;
  };
  const [now, usual] = [show(actual, "a value"), show(expected, actual.length > 0 ? "another" : "a value")];
  return differenceOf("field", subject, `has ${now} in ${path}, and ${usual} without the fault`, path);
}

/** Hides the values of Secrets in a text. */
export type Scrub = (text: string) => string;

/** What the fault-free runs have in common after one step. */
export class Expectation {
  readonly #outcomes: readonly Outcome[];
  /** The subjects that the operator or a step has written in any of those runs. */
  readonly #written: ReadonlyMap<string, Subject>;
  readonly #fields = new Map<string, ExpectedFields>();
  readonly #copies: readonly Copy[];

  constructor(outcomes: readonly Outcome[]) {
    this.#outcomes = outcomes;
    this.#written = new Map(outcomes.flatMap(({ subjects }) => [...subjects].filter(([, { isWritten }]) => isWritten)));
    const varying = [...this.#written.keys()].flatMap((label) =>
      this.#fieldsOf(label).varyingPaths.map((path) => ({ label, path })),
    );
    this.#copies = copiesIn(outcomes, varying);
  }

  /** The subjects of which the fault-free runs have different numbers. */
  get disagreements(): { subject: Subject; counts: number[] }[] {
    return [...this.#written]
      .map(([label, subject]) => ({ subject, counts: this.#countsOf(label) }))
      .filter(({ counts }) => counts.length > 1);
  }

  differencesIn(outcome: Outcome, scrub: Scrub): Difference[] {
    const own = [...outcome.subjects].filter(([label, { isWritten }]) => isWritten || this.#written.has(label));
    const subjects = [...new Map([...this.#written, ...own]).values()];
    // Fields come last, since they mostly follow from the rest.
    return [
      ...subjects.flatMap((subject) => this.#inState(outcome, subject, scrub)),
      ...this.#inCopies(outcome),
      ...own.flatMap(([, subject]) => this.#onTheWay(subject)),
    ].sort((a, b) => Number(a.type === "field") - Number(b.type === "field"));
  }

  #inState(outcome: Outcome, subject: Subject, scrub: Scrub): Difference[] {
    const { label } = subject;
    const [expected = 0, ...others] = this.#countsOf(label);
    const actual = outcome.countOf(label);
    if (others.length > 0) return [];
    if (actual !== expected) return [countDifference(subject, expected, actual)];
    const mismatches = this.#fieldsOf(label).mismatchesIn(outcome.fieldsOf(label));
    return mismatches.map((mismatch) => fieldDifference(subject, mismatch, scrub));
  }

  #inCopies(outcome: Outcome): Difference[] {
    const reported = new Set<object>();
    return this.#copies.flatMap((copy) => {
      const { source, target } = copy;
      const subject = outcome.subjects.get(target.label);
      // Two equal values are each a copy of the other, and one report is enough.
      if (!subject || isIntact(outcome, copy) !== false || reported.has(source)) return [];
      reported.add(target);
      const text = `has a value in ${target.path} that does not match ${source.path} of ${source.label}, as it does without the fault`;
      return differenceOf("mismatch", subject, text, target.path);
    });
  }

  #onTheWay(subject: Subject): Difference[] {
    const { label, creations, deletions, replacements } = subject;
    const usualSubjects = this.#outcomes.flatMap(({ subjects }) => subjects.get(label) ?? []);
    const differences: Difference[] = [];
    const compare = (type: Difference["type"], done: string, countIn: (each: Subject) => number, field?: string) => {
      const [actual, usual] = [countIn(subject), Math.max(0, ...usualSubjects.map(countIn))];
      const text = `${done} ${times(actual)}, and ${times(usual)} without the fault`;
      if (actual > usual) differences.push(differenceOf(type, subject, text, field));
    };
    if (creations.byOperator > 0 && creations.all > 1) compare("created", "was created", (each) => each.creations.all);
    if (deletions.byOperator > 0) compare("deleted", "was deleted", (each) => each.deletions.all);
    for (const path of this.#fieldsOf(label).varyingPaths.filter((path) => replacements.has(path)))
      compare("replaced", `had ${path} replaced`, (each) => each.replacements.get(path) ?? 0, path);
    return differences;
  }

  #countsOf(label: string): number[] {
    return [...new Set(this.#outcomes.map((outcome) => outcome.countOf(label)))];
  }

  #fieldsOf(label: string): ExpectedFields {
    const fields = this.#fields.get(label) ?? new ExpectedFields(this.#outcomes.map((each) => each.fieldsOf(label)));
    this.#fields.set(label, fields);
    return fields;
  }
}
