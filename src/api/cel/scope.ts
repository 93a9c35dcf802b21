import type { Dialect } from "./dialect.ts";
import { CompileError } from "./errors.ts";
import type { Node } from "./parser.ts";
import { formatType, join, type Type } from "./types.ts";
import type { Value } from "./values.ts";

/** The values of the variables, each in the slot that compilation gave it. */
export type Frame = Value[];

/** A checked expression, as a closure. */
export interface Code {
  readonly type: Type;
  run(frame: Frame): Value;
  /**
   * Upstream charges 1 for a chain of a variable, fields and indexes, and 1 for each step. For such a chain, this runs
   * it without the first charge, as a part of a larger one.
   */
  readonly chain?: (frame: Frame) => Value;
  /** A chain that starts with `?:` has no first charge. */
  readonly isChoice?: boolean | undefined;
}

/** The variables that one part of an expression can see. */
export interface Scope {
  readonly dialect: Dialect;
  compile(node: Node): Code;
  /** Whether anything that was compiled so far names the variable. */
  uses(name: string): boolean;
  /** A scope with one more variable. */
  declare(name: string, type: Type): { scope: Scope; slot: number };
}

export function compileAs(expected: Type, node: Node, scope: Scope): Code {
  const code = scope.compile(node);
  if (join(code.type, expected)) return code;
  throw new CompileError(`expected type '${formatType(expected)}' but found '${formatType(code.type)}'`, node.offset);
}

export function noOverload(name: string, types: readonly Type[], offset: number): CompileError {
  const applied = types.map(formatType).join(", ");
  return new CompileError(`found no matching overload for '${name}' applied to '(${applied})'`, offset);
}
