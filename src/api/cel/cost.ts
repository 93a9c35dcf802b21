// The limits on an evaluation. A unit is about one field access, or ten characters of a string.

export const EXPRESSION_COST_MAX = 1_000_000;
const BUDGET = 10_000_000;

export class CostError extends Error {}

export const LIST_COST = 10;
export const MAP_COST = 30;
export const STRUCT_COST = 40;
export const AUTHORIZATION_COST = 350_000;

/** Reading ten characters costs 1. The product is in floating point, as upstream's is, so 0.1 is not a tenth. */
export const scan = (length: number, passes = 1) => Math.ceil(length * (passes * 0.1));

/** Comparing each item of a list with every other, as sorting is taken to. */
export const pairwiseCost = (count: number, areTexts: boolean) => count * count * (areTexts ? 2.1 : 2);

// Evaluation is synchronous, so these counters serve every function.
let costLeft = Number.POSITIVE_INFINITY;
let workLeft = Number.POSITIVE_INFINITY;

function stop(): never {
  throw new CostError("operation cancelled: actual cost limit exceeded");
}

/** Counts what upstream counts. */
export function spend(cost: number): void {
  costLeft -= cost;
  if (costLeft < 0) stop();
}

/** Counts work that upstream's cost overlooks, such as comparing nested lists. It has the same limit, to itself. */
export function work(amount: number): void {
  workLeft -= amount;
  if (workLeft < 0) stop();
}

/** What all the expressions that judge one object may cost together. */
export class Budget {
  #cost = BUDGET;
  #work = BUDGET;

  get isSpent(): boolean {
    return this.#cost < 0 || this.#work < 0;
  }

  /** Runs one expression. It may run others, as a policy's expression does its variables. */
  meter<T>(evaluate: () => T): T {
    const [outerCost, outerWork] = [costLeft, workLeft];
    const allowed = this.isSpent ? 0 : EXPRESSION_COST_MAX;
    [costLeft, workLeft] = [allowed, allowed];
    try {
      return evaluate();
    } finally {
      this.#cost -= allowed - costLeft;
      this.#work -= allowed - workLeft;
      [costLeft, workLeft] = [outerCost, outerWork];
    }
  }
}
