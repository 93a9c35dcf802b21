// The limit on an evaluation's work. A unit is about one field access, or ten characters of a string.

export const EXPRESSION_COST_MAX = 1_000_000;
const BUDGET = 10_000_000;

export class CostError extends Error {}

// Evaluation is synchronous, so one counter serves every function that does work.
let remaining = Number.POSITIVE_INFINITY;

export function spend(cost: number): void {
  remaining -= cost;
  if (remaining < 0) throw new CostError("operation cancelled: actual cost limit exceeded");
}

/** What all the expressions that judge one object may cost together. */
export class Budget {
  #left = BUDGET;

  get isSpent(): boolean {
    return this.#left < 0;
  }

  /** Runs one expression. It may run others, as a policy's expression does its variables. */
  meter<T>(evaluate: () => T): T {
    const outer = remaining;
    remaining = this.isSpent ? 0 : EXPRESSION_COST_MAX;
    const allowed = remaining;
    try {
      return evaluate();
    } finally {
      this.#left -= allowed - remaining;
      remaining = outer;
    }
  }
}
