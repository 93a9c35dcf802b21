import { UserError } from "../model/meta/errors.ts";
import { isSelected } from "../model/settings/controller-selection.ts";
import type { Controller } from "./runner/controller.ts";

/** Applies `--controllers`, and refuses a name that no controller has. */
export function selectControllers(all: readonly Controller[], selection: readonly string[] = ["*"]): Controller[] {
  const names = [...new Set(all.map(({ name }) => name))].sort();
  const unknown = selection.find((word) => !["*", "none", ...names].includes(word.replace(/^-(?=[a-z])/, "")));
  if (unknown !== undefined) {
    throw new UserError(`there is no controller ${JSON.stringify(unknown)}; there are ${names.join(", ")}`);
  }
  return all.filter(({ name }) => isSelected(name, selection));
}
