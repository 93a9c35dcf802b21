import { EvaluationError, fail } from "./errors.ts";
import type { Value } from "./values.ts";

export const asBool = (value: Value): boolean => (typeof value === "boolean" ? value : fail("no such overload"));

/** `||` if `decisive` is true, else `&&`. An error counts only when no other item decides the result. */
export function decide<Item>(
  decisive: boolean,
  items: readonly Item[],
  evaluate: (item: Item, index: number) => Value,
): boolean {
  let failure: EvaluationError | undefined;
  for (const [index, item] of items.entries()) {
    try {
      if (asBool(evaluate(item, index)) === decisive) return decisive;
    } catch (error) {
      if (!(error instanceof EvaluationError)) throw error;
      failure ??= error;
    }
  }
  if (failure) throw failure;
  return !decisive;
}
