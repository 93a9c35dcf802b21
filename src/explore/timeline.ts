import { keyOf } from "../model/meta/object.ts";
import type { TimelineEntry } from "./report.ts";
import type { OperatorWrite, Trace } from "./run/trace.ts";
import { isByOperator } from "./run/trace.ts";

export function describeWrite({ request: { verb, subresource }, object }: OperatorWrite): string {
  return `${verb} ${object.kind} ${keyOf(object.metadata)}${subresource ? ` (${subresource})` : ""}`;
}

/** The operator's writes in a run, with notes of the fault between them. */
export class Timeline {
  readonly #trace: Trace;
  readonly #notes: { readonly writesBefore: number; readonly entry: TimelineEntry }[] = [];

  constructor(trace: Trace) {
    this.#trace = trace;
  }

  note(message: string): void {
    const { step, operatorWrites } = this.#trace;
    this.#notes.push({ writesBefore: operatorWrites, entry: { step, type: "fault", message } });
  }

  get entries(): TimelineEntry[] {
    const entries = this.#trace.writes
      .filter(isByOperator)
      .map((write): TimelineEntry => ({ step: write.step, type: "write", message: describeWrite(write) }));
    for (const { writesBefore, entry } of this.#notes.toReversed()) entries.splice(writesBefore, 0, entry);
    return entries;
  }
}
