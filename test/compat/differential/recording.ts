// A sample of the reference's answers for the seeds, so that `npm test` can compare without it.
import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { testedRelease } from "../../support/reference.ts";
import type { Answer } from "./answers.ts";
import type { Step } from "./trials.ts";

/** The sampled steps and their answers, by the title of the seed. */
export type Recording = Record<string, [Step, ReturnType<typeof summaryOf>][]>;

const file = join(import.meta.dirname, `seeds.1.${testedRelease.minor}.recorded.json`);

function sorted(_key: string, value: unknown) {
  const isObject = typeof value === "object" && value !== null && !Array.isArray(value);
  return isObject ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
}

/**
 * Summarises a refusal by its causes, and an acceptance by a digest. Run the differential test to see why a digest
 * differs.
 */
export function summaryOf(answer: Answer): (string | number)[] {
  if (answer.code >= 400) return [answer.code, ...(answer.causes ?? [])];
  return [answer.code, createHash("sha256").update(JSON.stringify(answer, sorted)).digest("hex").slice(0, 8)];
}

export const readRecording = (): Recording => JSON.parse(readFileSync(file, "utf8"));

export function writeRecording(recording: Recording): void {
  const seeds = Object.entries(recording).map(
    ([title, entries]) =>
      `${JSON.stringify(title)}: [\n${entries.map((entry) => JSON.stringify(entry)).join(",\n")}\n]`,
  );
  writeFileSync(file, `{\n${seeds.join(",\n")}\n}\n`);
}
