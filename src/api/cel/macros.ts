// The methods that bind variables: comprehensions, and the mapping of an optional.
import { LIST_COST, spend, work } from "./cost.ts";
import { CompileError, fail } from "./errors.ts";
import { isConstant } from "./library/index.ts";
import { sortedBy } from "./library/list-extensions.ts";
import { asBool, decide } from "./logic.ts";
import type { Node, NodeOf } from "./parser.ts";
import { type Code, compileAs, type Frame, type Scope } from "./scope.ts";
import { BOOL, DYN, formatType, INT, listOf, mapOf, optionalOf, parameterOf, type Type } from "./types.ts";
import { isList, MapLiteral, Mapping, Optional, orderedTypes, type Value } from "./values.ts";

/** One iteration of a loop: the index or key, and the item or value. */
type Iteration = readonly [key: Value, item: Value];

interface Loop {
  readonly keyType: Type;
  /** The type of the loop's last variable. */
  readonly itemType: Type;
  /** The macro's last argument, compiled. */
  readonly body: Code;
  readonly isBodyConstant: boolean;
  turns(frame: Frame): Iteration[];
  /** Sets the variables, and runs the body unless a filter leaves this turn out. */
  step(frame: Frame, turn: Iteration): Value | undefined;
}

interface Macro {
  /** How many variables it has, by the number of its arguments. One argument more than it needs is a filter. */
  readonly variables: Readonly<Record<number, 1 | 2>>;
  readonly bodyType?: Type;
  /** The minor version of the first release that has it. */
  readonly since?: number;
  build(loop: Loop): Code;
}

/** `cost` is what upstream charges for adding one result. Reading them all at the end costs 1 more. */
function results(
  { turns, step }: Loop,
  frame: Frame,
  cost: (result: Value) => number,
): (readonly [...Iteration, result: Value])[] {
  spend(1);
  return turns(frame).flatMap((turn) => {
    const result = step(frame, turn);
    if (result === undefined) return [];
    spend(cost(result));
    return [[...turn, result] as const];
  });
}

const predicate = (type: (loop: Loop) => Type, run: (loop: Loop, frame: Frame) => Value): Macro => ({
  variables: { 2: 1, 3: 2 },
  bodyType: BOOL,
  build: (loop) => ({ type: type(loop), run: (frame) => run(loop, frame) }),
});

/** Upstream tests its verdict so far before each turn, and so once more if it stops early. */
const quantifier = (decisive: boolean, testCost: number) =>
  predicate(
    () => BOOL,
    ({ turns, step }, frame) => {
      const all = turns(frame);
      let taken = 0;
      const verdict = decide(decisive, all, (turn) => {
        taken++;
        spend(testCost + 1);
        return step(frame, turn) ?? null;
      });
      spend(1 + (taken < all.length ? testCost : 0));
      return verdict;
    },
  );

const passing = (loop: Loop, frame: Frame, cost: number) =>
  results(loop, frame, (passes) => (passes ? cost : 0)).flatMap(([, item, passes]) => (asBool(passes) ? [item] : []));

const existsOne = predicate(
  () => BOOL,
  (loop, frame) => {
    spend(1);
    return passing(loop, frame, 2).length === 1;
  },
);

const filter = predicate(
  ({ itemType }) => listOf(itemType),
  (loop, frame) => passing(loop, frame, LIST_COST + 3),
);

const toList = (loop: Loop): Code => ({
  type: listOf(loop.body.type),
  run: (frame) => results(loop, frame, () => (loop.isBodyConstant ? 2 : LIST_COST + 2)).map(([, , result]) => result),
});

function sortBy(loop: Loop): Code {
  const { name } = loop.body.type;
  if (name !== "dyn" && !orderedTypes.includes(name)) throw new CompileError(`cannot sort by a ${name}`, 0);
  return {
    type: listOf(loop.itemType),
    run(frame) {
      const turns = results(loop, frame, () => LIST_COST + 2);
      // Upstream binds the list to a variable, reads that twice, and calls a function to sort it.
      spend(3);
      const keys = turns.map(([, , key]) => key);
      return sortedBy(
        turns.map(([, item]) => item),
        keys,
      );
    },
  };
}

function merged(maps: readonly Value[]): MapLiteral {
  const table = new MapLiteral();
  for (const map of maps) {
    if (!(map instanceof Mapping)) fail("no such overload");
    for (const key of map.keys()) {
      work(1);
      if (table.get(key) !== undefined) fail(`insert failed: key ${key} already exists`);
      table.set(key, map.get(key) ?? null);
    }
  }
  return table;
}

const macros = new Map(
  Object.entries<Macro>({
    all: quantifier(false, 2),
    exists: quantifier(true, 3),
    exists_one: existsOne,
    existsOne,
    filter: { ...filter, variables: { 2: 1 } },
    map: { variables: { 2: 1, 3: 1 }, build: toList },
    sortBy: { variables: { 2: 1 }, since: 35, build: sortBy },
    transformList: { variables: { 3: 2, 4: 2 }, build: toList },
    transformMap: {
      variables: { 3: 2, 4: 2 },
      build: (loop) => ({
        type: mapOf(loop.keyType, loop.body.type),
        run: (frame) =>
          results(loop, frame, () => 3).reduce((table, [key, , result]) => table.set(key, result), new MapLiteral()),
      }),
    },
    transformMapEntry: {
      variables: { 3: 2, 4: 2 },
      bodyType: mapOf(DYN, DYN),
      build: (loop) => ({
        type: loop.body.type,
        run: (frame) => merged(results(loop, frame, () => 2).map(([, , result]) => result)),
      }),
    },
  }),
);

function nameOf(node: Node): string {
  if (node.type !== "name") throw new CompileError("argument must be a simple name", node.offset);
  return node.name;
}

/** A lone variable takes a list's items, but a map's keys. */
function iterationsOf(range: Value, hasKey: boolean): Iteration[] {
  const items = isList(range) ? range : range instanceof Mapping ? range.keys() : fail("no such overload");
  work(items.length / 100);
  if (!(range instanceof Mapping)) return items.map((item, index) => [BigInt(index), item]);
  return items.map((key) => [key, hasKey ? (range.get(key) ?? null) : key]);
}

function loopOver(target: Node, args: readonly Node[], variables: 1 | 2, bodyType: Type, outer: Scope): Loop {
  const range = outer.compile(target);
  const { name } = range.type;
  if (name !== "list" && name !== "map" && name !== "dyn") {
    throw new CompileError(`type '${formatType(range.type)}' cannot be the range of a comprehension`, target.offset);
  }
  const hasKey = variables === 2;
  const keyType = name === "list" ? INT : parameterOf(range.type);
  const itemType = parameterOf(range.type, name === "map" && hasKey ? 1 : 0);
  const names = args.slice(0, variables).map(nameOf);
  if (names[0] === names[1]) throw new CompileError(`duplicate variable name: ${names[0]}`, target.offset);
  const key = outer.declare(hasKey ? (names[0] ?? "") : "", keyType);
  const item = key.scope.declare(names.at(-1) ?? "", itemType);
  const [last = target, condition] = args.slice(variables).reverse();
  const filter = condition && compileAs(BOOL, condition, item.scope);
  const body = compileAs(bodyType, last, item.scope);
  return {
    keyType,
    itemType,
    body,
    isBodyConstant: isConstant(last),
    turns: (frame) => iterationsOf(range.run(frame), hasKey),
    step(frame, turn) {
      work(1);
      [frame[key.slot], frame[item.slot]] = turn;
      return !filter || asBool(filter.run(frame)) ? body.run(frame) : undefined;
    },
  };
}

function mappedOptional(target: Node, variable: Node, mapping: Node, flattens: boolean, outer: Scope): Code {
  const source = compileAs(optionalOf(DYN), target, outer);
  const { scope, slot } = outer.declare(nameOf(variable), parameterOf(source.type));
  const body = compileAs(flattens ? optionalOf(DYN) : DYN, mapping, scope);
  const isBound = scope.uses(nameOf(variable));
  return {
    type: flattens ? body.type : optionalOf(body.type),
    run(frame) {
      const optional = source.run(frame);
      if (!(optional instanceof Optional)) return fail("no such overload");
      spend(optional.value !== undefined && flattens ? 1 : 2);
      if (optional.value === undefined) return optional;
      // Upstream evaluates the target a second time, to bind its value.
      if (isBound) {
        source.run(frame);
        spend(1);
      }
      frame[slot] = optional.value;
      return flattens ? body.run(frame) : new Optional(body.run(frame));
    },
  };
}

export const isBinding = ({ name, target, args }: NodeOf<"call">) =>
  name === "bind" && target?.type === "name" && target.name === "cel" && args.length === 3;

/** Compiles `cel.bind(name, value, body)`. */
export function compileBinding(node: NodeOf<"call">, outer: Scope): Code {
  const [variable = node, initial = node, result = node] = node.args;
  const value = outer.compile(initial);
  const { scope, slot } = outer.declare(nameOf(variable), value.type);
  const body = scope.compile(result);
  return {
    type: body.type,
    run(frame) {
      frame[slot] = value.run(frame);
      return body.run(frame);
    },
  };
}

/** Compiles a macro, or returns undefined if the call is an ordinary one. */
export function compileMacro({ name, target, args }: NodeOf<"call">, scope: Scope): Code | undefined {
  if (!target) return undefined;
  const [variable, mapping] = args;
  if ((name === "optMap" || name === "optFlatMap") && variable && mapping && args.length === 2) {
    return mappedOptional(target, variable, mapping, name === "optFlatMap", scope);
  }
  const macro = macros.get(name);
  const variables = macro?.variables[args.length];
  // Loops with two variables came in 1.33.
  if (!variables || scope.dialect.minor < (macro.since ?? (variables === 2 ? 33 : 0))) return undefined;
  return macro.build(loopOver(target, args, variables, macro.bodyType ?? DYN, scope));
}
