// The Common Expression Language, with the functions that Kubernetes adds to it.

import { Compiler } from "./compiler.ts";
import { type Budget, CostError } from "./cost.ts";
import type { Dialect } from "./dialect.ts";
import { CompileError, EvaluationError } from "./errors.ts";
import { Estimator } from "./estimate/estimator.ts";
import { parse } from "./parser.ts";
import type { Type } from "./types.ts";
import type { Value } from "./values.ts";

export type Outcome =
  | { readonly value: Value; readonly error?: undefined }
  | { readonly value?: undefined; readonly error: string; readonly isOverLimit: boolean };

export interface Program {
  readonly type: Type;
  uses(variable: string): boolean;
  /** The worst that an evaluation could cost, if each variable has the sizes that `root` allows. */
  estimateCost(root: Type): number;
  /** Only the variables that the expression uses are asked for. */
  evaluate(valueOfVariable: (name: string) => Value, budget: Budget): Outcome;
}

function describe({ message, offset }: CompileError, source: string): string {
  const lines = source.slice(0, offset).split("\n");
  return `ERROR: <input>:${lines.length}:${(lines.at(-1)?.length ?? 0) + 1}: ${message}`;
}

/** Returns the program, or the message of the compile error. */
export function compile(source: string, variables: Readonly<Record<string, Type>>, dialect: Dialect): Program | string {
  const findings = { types: new Map(), functions: new Map() };
  const declared = Object.entries(variables).map(([name, type]) => ({ name, type }));
  const compiler = new Compiler(declared, findings, dialect);
  try {
    const tree = parse(source, dialect);
    const { type, run } = compiler.compile(tree);
    const used = Object.keys(variables).map((name) => (compiler.uses(name) ? name : undefined));
    return {
      type,
      uses: (name) => used.includes(name),
      estimateCost: (root) => new Estimator(findings, root, dialect.minor).estimate(tree).cost,
      evaluate(valueOfVariable, budget) {
        try {
          return { value: budget.meter(() => run(used.map((name) => (name ? valueOfVariable(name) : null)))) };
        } catch (error) {
          if (!(error instanceof EvaluationError || error instanceof CostError)) throw error;
          return { error: error.message, isOverLimit: error instanceof CostError };
        }
      },
    };
  } catch (error) {
    if (error instanceof CompileError) return `compilation failed: ${describe(error, source)}`;
    throw error;
  }
}
