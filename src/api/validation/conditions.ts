import type { Condition } from "../../model/generated/types.ts";
import { qualifiedName } from "../../model/values/names.ts";
import { matching } from "./formats.ts";
import type { Report } from "./report.ts";

export const conditionStatuses = ["False", "True", "Unknown"];

const reasonFormat = matching(
  /^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$/,
  "must start with a letter, and consist of letters, digits, '_', ',' or ':'",
);

/** The standard `Condition`, which newer kinds share. */
export function validateConditions(conditions: readonly Condition[] | null | undefined, at: Report): void {
  const types = new Set<string>();
  at.each(conditions, (condition, at) => {
    const { type, status } = condition;
    (at.release.minor >= 37 ? at : at.at("type")).unique(type, types);
    at.at("type").requiredSince(37, type, (at) => at.format(type, qualifiedName));
    at.at("status").requiredSince(37, status, (at) => at.oneOf(status, conditionStatuses));
    at.nonNegativeFields(condition, "observedGeneration");
    at.requiredFields(condition, "lastTransitionTime");
    at.at("reason").requiredFormat(condition.reason, reasonFormat);
    at.at("reason").atMostBytes(condition.reason, 1024);
    at.at("message").atMostBytes(condition.message, 32 * 1024);
  });
}
