import { Redactor } from "../../plan/diff/redactor.ts";
import type { Snapshot } from "../../store/store.ts";
import type { Difference } from "../report.ts";
import type { TracedWrite } from "../run/trace.ts";
import { Expectation } from "./expectation.ts";
import type { Stored } from "./fields.ts";
import type { IgnoredFields } from "./ignored-fields.ts";
import { Names } from "./names.ts";
import { Outcome } from "./outcome.ts";

/** The fault-free runs, with which every other run is compared after each step. */
export class Baseline {
  readonly #setUp: readonly Stored[];
  readonly #ignored: IgnoredFields;
  readonly #runs: readonly (readonly TracedWrite[])[];
  readonly #names: Names;
  readonly #expectations: Expectation[] = [];

  constructor({ objects }: Snapshot, runs: readonly (readonly TracedWrite[])[], ignored: IgnoredFields) {
    this.#setUp = [...objects].flatMap(([resource, list]) => list.map((object) => ({ resource, object })));
    this.#runs = runs;
    this.#names = new Names(runs.map((run) => [...this.#setUp, ...run].map(({ object }) => object)));
    this.#ignored = ignored;
  }

  /** `unseenStep` is one that the operator saw only together with the next. */
  differencesAfter(step: number, writes: readonly TracedWrite[], unseenStep?: number): Difference[] {
    let redactor: Redactor | undefined;
    const scrub = (text: string) => {
      redactor ??= new Redactor([this.#setUp, writes, ...this.#runs].flat().map(({ object }) => object));
      return redactor.scrub(text);
    };
    return this.#expectationAfter(step)
      .differencesIn(this.#outcomeAfter(step, writes), scrub)
      .filter((difference) => unseenStep === undefined || !this.#isLeftFrom(unseenStep, difference))
      .filter(({ object, field }) => !object || !this.#ignored.has(object.kind, field));
  }

  /** Says in which objects the fault-free runs themselves differ. */
  disagreementsAfter(step: number): string[] {
    return this.#expectationAfter(step)
      .disagreements.filter(({ subject }) => !this.#ignored.has(subject.kind))
      .map(({ subject, counts }) => `${subject.label}: ${counts.join(" in one run, ")} in another`);
  }

  /** An operator owes nothing to a state that it never saw: neither a Job for that version, nor its values in a Secret. */
  #isLeftFrom(step: number, { type, object: subject }: Difference): boolean {
    const own = this.#runs
      .flat()
      .filter(
        ({ request, object }) =>
          request && object.kind === subject?.kind && this.#names.patternOf(object.metadata.name) === subject.name,
      );
    if (!own.some((write) => write.step === step && !write.previous)) return false;
    return type === "missing" || (type === "field" && !own.some((write) => write.step === step + 1));
  }

  #expectationAfter(step: number): Expectation {
    this.#expectations[step] ??= new Expectation(this.#runs.map((writes) => this.#outcomeAfter(step, writes)));
    return this.#expectations[step];
  }

  #outcomeAfter(step: number, writes: readonly TracedWrite[]): Outcome {
    return new Outcome(
      this.#setUp,
      writes.filter((write) => write.step <= step),
      this.#names,
    );
  }
}
