import { UserError } from "../model/meta/errors.ts";
import type { Controller } from "./runner/controller.ts";

/**
 * Applies `--controllers`. `deployment,replicaset` selects only those two, `-deployment` all but that one, `none` no
 * controller and `*` all of them.
 */
export function selectControllers(all: readonly Controller[], selection: readonly string[] = ["*"]): Controller[] {
  const names = [...new Set(all.map(({ name }) => name))].sort();
  const unknown = selection.find((word) => !["*", "none", ...names].includes(word.replace(/^-(?=[a-z])/, "")));
  if (unknown !== undefined) {
    throw new UserError(`there is no controller ${JSON.stringify(unknown)}; there are ${names.join(", ")}`);
  }
  const startsFromAll = selection.includes("*") || selection.every((word) => word.startsWith("-"));
  return all.filter(({ name }) => !selection.includes(`-${name}`) && (startsFromAll || selection.includes(name)));
}
