// Checks the types of a syntax tree and turns it into closures, in one pass.

import { compileHas, compileIndex, compileLink, compileSelect } from "./access.ts";
import { LIST_COST, MAP_COST, spend, work } from "./cost.ts";
import type { Dialect } from "./dialect.ts";
import { CompileError, EvaluationError, fail } from "./errors.ts";
import { compileInitializer } from "./initializers.ts";
import { checkConstant, functionsOf, isConstant } from "./library/index.ts";
import { asBool, decide } from "./logic.ts";
import { compileBinding, compileMacro, isBinding } from "./macros.ts";
import type { Item, Node, NodeOf } from "./parser.ts";
import { dottedName } from "./parser.ts";
import { type Code, compileAs, type Frame, noOverload, type Scope } from "./scope.ts";
import {
  BOOL,
  DYN,
  formatType,
  isLargerThan,
  join,
  listOf,
  mapOf,
  optionalOf,
  parameterOf,
  type Type,
  typeNamed,
  UNSETTLED,
} from "./types.ts";
import { Boxed, MapLiteral, Optional, typeNameOf, type Value } from "./values.ts";

const TYPE_PARTS_MAX = 100;

interface Variable {
  readonly name: string;
  readonly type: Type;
  isUsed?: boolean;
}

/** What compilation finds out about the nodes of a tree. */
export interface Findings {
  readonly types: Map<Node, Type>;
  /** The name under which a call's function is declared. Macros and the logical operators have none. */
  readonly functions: Map<Node, string>;
}

/** The types that an expression can name, and what they are called here. */
const namedTypes = new Map([
  ..."bool int uint double string bytes list map null_type type".split(" ").map((name) => [name, name] as const),
  ["optional_type", "optional"],
  ["google.protobuf.Timestamp", "timestamp"],
  ["google.protobuf.Duration", "duration"],
  ["net.IP", "IP"],
  ["net.CIDR", "CIDR"],
]);

const constant = (value: Value): Code => ({ type: typeNamed(typeNameOf(value)), run: () => value });

function undeclared({ name, offset }: NodeOf<"name" | "struct">): never {
  throw new CompileError(`undeclared reference to '${name}'`, offset);
}

export class Compiler implements Scope {
  /** The variables in scope. A variable's index is its slot in the frame. */
  readonly #variables: readonly Variable[];
  readonly #findings: Findings;
  readonly dialect: Dialect;

  constructor(variables: readonly Variable[], findings: Findings, dialect: Dialect) {
    this.dialect = dialect;
    this.#variables = variables;
    this.#findings = findings;
  }

  declare(name: string, type: Type): { scope: Scope; slot: number } {
    return {
      scope: new Compiler([...this.#variables, { name, type }], this.#findings, this.dialect),
      slot: this.#variables.length,
    };
  }

  uses(name: string): boolean {
    return this.#variables.findLast((variable) => variable.name === name)?.isUsed ?? false;
  }

  compile(node: Node): Code {
    const code = this.#node(node);
    if (isLargerThan(code.type, TYPE_PARTS_MAX)) throw new CompileError("the type is too complex", node.offset);
    this.#findings.types.set(node, code.type);
    return code;
  }

  #node(node: Node): Code {
    switch (node.type) {
      case "literal":
        return constant(node.value);
      case "name":
        return this.#named(node) ?? undeclared(node);
      case "select":
        return this.#named(node) ?? compileSelect(node, this);
      case "index":
        return compileIndex(node, this);
      case "list":
        return this.#list(node);
      case "map":
        return this.#map(node);
      case "struct":
        return this.dialect.isMutation ? compileInitializer(node, this) : undeclared(node);
      case "call":
        if (this.dialect.hasBindings && isBinding(node)) return compileBinding(node, this);
        return this.#special(node) ?? compileMacro(node, this) ?? this.#call(node);
    }
  }

  /** Compiles a name that is a variable or a type. Either may have dots in it. */
  #named(node: Node): Code | undefined {
    const wanted = dottedName(node);
    const slot = this.#variables.findLastIndex(({ name }) => name === wanted);
    const variable = this.#variables[slot];
    const type = namedTypes.get(wanted ?? "");
    if (!variable) return type === undefined ? undefined : constant(new Boxed("type", type));
    variable.isUsed = true;
    return {
      type: variable.type,
      chain: (frame) => frame[slot] ?? null,
      run(frame) {
        spend(1);
        return frame[slot] ?? null;
      },
    };
  }

  /** The parts of a literal list or map, which must all be of one type unless they are the arguments of `format`. */
  #parts(items: readonly Item[], mayDiffer = false) {
    let type: Type | undefined;
    const runs = items.map(({ value, optional }) => {
      const code = compileAs(optional ? optionalOf(DYN) : DYN, value, this);
      const own = optional ? parameterOf(code.type) : code.type;
      const joined =
        !type || type.name === own.name || type === UNSETTLED || own === UNSETTLED ? join(type ?? own, own) : undefined;
      if (type && !joined && !mayDiffer) {
        throw new CompileError(`expected type '${formatType(type)}' but found '${formatType(own)}'`, value.offset);
      }
      type = joined ?? DYN;
      return (frame: Frame): Value | undefined => {
        const result = code.run(frame);
        return !optional ? result : result instanceof Optional ? result.value : fail("no such overload");
      };
    });
    return { type: type ?? UNSETTLED, run: (frame: Frame) => runs.map((run) => run(frame)) };
  }

  #list(node: NodeOf<"list">, mayDiffer = false): Code {
    const { items } = node;
    const parts = this.#parts(items, mayDiffer);
    const cost = isConstant(node) ? 0 : LIST_COST;
    return {
      type: listOf(parts.type),
      run(frame) {
        spend(cost);
        work(items.length / 10);
        return parts.run(frame).filter((item) => item !== undefined);
      },
    };
  }

  #map(node: NodeOf<"map">): Code {
    const { entries } = node;
    const cost = isConstant(node) ? 0 : MAP_COST;
    const keys = this.#parts(entries.map(({ key }) => ({ value: key, optional: false })));
    const values = this.#parts(entries);
    return {
      type: mapOf(keys.type, values.type),
      run(frame) {
        spend(cost);
        work(entries.length);
        const table = new MapLiteral();
        const names = keys.run(frame);
        for (const [index, value] of values.run(frame).entries()) {
          if (value !== undefined) table.set(names[index] ?? null, value);
        }
        return table;
      },
    };
  }

  /** The calls that do not simply evaluate all of their arguments. */
  #special({ name, target, args, offset }: NodeOf<"call">): Code | undefined {
    const [first, second, third] = args;
    if (name === "&&" || name === "||") {
      const operands = args.map((arg) => compileAs(BOOL, arg, this));
      return { type: BOOL, run: (frame) => decide(name === "||", operands, (operand) => operand.run(frame)) };
    }
    if (name === "?:" && first && second && third) {
      const condition = compileAs(BOOL, first, this);
      const then = compileLink(second, this);
      const otherwise = compileLink(third, this);
      const type = join(then.type, otherwise.type);
      if (!type) throw noOverload("_?_:_", [BOOL, then.type, otherwise.type], offset);
      const run = (frame: Frame) => (asBool(condition.run(frame)) ? then : otherwise).run(frame);
      return { type, run, chain: run, isChoice: true };
    }
    if (!first || second) return undefined;
    if (target && (name === "or" || name === "orValue")) return this.#fallback(target, first, name === "orValue");
    if (target || name !== "has") return undefined;
    if (first.type !== "select" || first.optional) throw new CompileError("invalid argument to has() macro", offset);
    return compileHas(first, this);
  }

  #fallback(target: Node, alternative: Node, unwraps: boolean): Code {
    const optional = compileAs(optionalOf(DYN), target, this);
    const wanted = unwraps ? parameterOf(optional.type) : optional.type;
    const fallback = compileAs(wanted, alternative, this);
    return {
      type: join(wanted, fallback.type) ?? DYN,
      run(frame) {
        const first = optional.run(frame);
        if (!(first instanceof Optional)) return fail("no such overload");
        return first.value === undefined ? fallback.run(frame) : unwraps ? first.value : first;
      },
    };
  }

  #call(node: NodeOf<"call">): Code {
    const { name, target, args, offset } = node;
    const functions = functionsOf(this.dialect);
    const qualified = `${dottedName(target)}.${name}`;
    const [key, operands] = !target
      ? [name, args]
      : functions.has(qualified)
        ? [qualified, args]
        : [`#${name}`, [target, ...args]];
    const compiled = operands.map((each) =>
      key === "#format" && each.type === "list" ? this.#list(each, true) : this.compile(each),
    );
    this.#findings.functions.set(node, key);
    const isFree = isConstant(node) || (key === "in" && args[1]?.type === "list" && isConstant(args[1]));
    const call = functions.call(key, compiled, offset, isFree);
    const last = compiled.at(-1);
    try {
      if (last && isConstant(operands.at(-1))) checkConstant(key, last.run([]), call);
    } catch (error) {
      throw error instanceof EvaluationError ? new CompileError(error.message, offset) : error;
    }
    return call;
  }
}
