// The methods that bind variables: comprehensions, and the mapping of an optional.
import { spend } from "./cost.ts";
import { CompileError, fail } from "./errors.ts";
import { asBool, decide } from "./logic.ts";
import type { Node, NodeOf } from "./parser.ts";
import { type Code, compileAs, type Frame, type Scope } from "./scope.ts";
import { BOOL, DYN, formatType, INT, listOf, mapOf, optionalOf, parameterOf, type Type } from "./types.ts";
import { isList, MapLiteral, Mapping, Optional, type Value } from "./values.ts";

/** One iteration of a loop: the index or key, and the item or value. */
type Iteration = readonly [key: Value, item: Value];

interface Loop {
  readonly keyType: Type;
  /** The type of the loop's last variable. */
  readonly itemType: Type;
  /** The macro's last argument, compiled. */
  readonly body: Code;
  turns(frame: Frame): Iteration[];
  /** Sets the variables, and runs the body unless a filter leaves this turn out. */
  step(frame: Frame, turn: Iteration): Value | undefined;
}

interface Macro {
  /** How many variables it has, by the number of its arguments. One argument more than it needs is a filter. */
  readonly variables: Readonly<Record<number, 1 | 2>>;
  readonly bodyType?: Type;
  build(loop: Loop): Code;
}

const TURN_COST = 3;

function results({ turns, step }: Loop, frame: Frame): (readonly [...Iteration, result: Value])[] {
  return turns(frame).flatMap((turn) => {
    const result = step(frame, turn);
    return result === undefined ? [] : [[...turn, result] as const];
  });
}

const predicate = (type: (loop: Loop) => Type, run: (loop: Loop, frame: Frame) => Value): Macro => ({
  variables: { 2: 1, 3: 2 },
  bodyType: BOOL,
  build: (loop) => ({ type: type(loop), run: (frame) => run(loop, frame) }),
});

const quantifier = (decisive: boolean) =>
  predicate(
    () => BOOL,
    ({ turns, step }, frame) => decide(decisive, turns(frame), (turn) => step(frame, turn) ?? null),
  );

const passing = (loop: Loop, frame: Frame) =>
  results(loop, frame).flatMap(([, item, passes]) => (asBool(passes) ? [item] : []));

const existsOne = predicate(
  () => BOOL,
  (loop, frame) => passing(loop, frame).length === 1,
);

const toList = (loop: Loop): Code => ({
  type: listOf(loop.body.type),
  run: (frame) => results(loop, frame).map(([, , result]) => result),
});

function merged(maps: readonly Value[]): MapLiteral {
  const table = new MapLiteral();
  for (const map of maps) {
    if (!(map instanceof Mapping)) fail("no such overload");
    for (const key of map.keys()) {
      spend(1);
      if (table.get(key) !== undefined) fail(`insert failed: key ${key} already exists`);
      table.set(key, map.get(key) ?? null);
    }
  }
  return table;
}

const macros = new Map(
  Object.entries<Macro>({
    all: quantifier(false),
    exists: quantifier(true),
    exists_one: existsOne,
    existsOne,
    filter: { ...predicate(({ itemType }) => listOf(itemType), passing), variables: { 2: 1 } },
    map: { variables: { 2: 1, 3: 1 }, build: toList },
    transformList: { variables: { 3: 2, 4: 2 }, build: toList },
    transformMap: {
      variables: { 3: 2, 4: 2 },
      build: (loop) => ({
        type: mapOf(loop.keyType, loop.body.type),
        run: (frame) =>
          results(loop, frame).reduce((table, [key, , result]) => table.set(key, result), new MapLiteral()),
      }),
    },
    transformMapEntry: {
      variables: { 3: 2, 4: 2 },
      bodyType: mapOf(DYN, DYN),
      build: (loop) => ({
        type: loop.body.type,
        run: (frame) => merged(results(loop, frame).map(([, , result]) => result)),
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
  spend(items.length / 100);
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
    turns: (frame) => iterationsOf(range.run(frame), hasKey),
    step(frame, turn) {
      spend(TURN_COST);
      [frame[key.slot], frame[item.slot]] = turn;
      return !filter || asBool(filter.run(frame)) ? body.run(frame) : undefined;
    },
  };
}

function mappedOptional(target: Node, variable: Node, mapping: Node, flattens: boolean, outer: Scope): Code {
  const source = compileAs(optionalOf(DYN), target, outer);
  const { scope, slot } = outer.declare(nameOf(variable), parameterOf(source.type));
  const body = compileAs(flattens ? optionalOf(DYN) : DYN, mapping, scope);
  return {
    type: flattens ? body.type : optionalOf(body.type),
    run(frame) {
      const optional = source.run(frame);
      if (!(optional instanceof Optional)) return fail("no such overload");
      if (optional.value === undefined) return optional;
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
  return variables && macro.build(loopOver(target, args, variables, macro.bodyType ?? DYN, scope));
}
