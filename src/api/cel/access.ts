// Fields and indexes, in their plain, optional and testing forms.
import { spend } from "./cost.ts";
import { CompileError, fail } from "./errors.ts";
import type { Node, NodeOf } from "./parser.ts";
import { type Code, type Frame, noOverload, type Scope } from "./scope.ts";
import { BOOL, DYN, formatType, INT, join, optionalOf, parameterOf, STRING, type Type } from "./types.ts";
import { isList, Mapping, numberIn, Optional, unbox, type Value } from "./values.ts";

/** Returns the field, entry or item, or undefined if it is absent. */
function lookUp(container: Value | undefined, key: Value): Value | undefined {
  if (container instanceof Mapping) return container.get(key);
  if (!isList(container)) return undefined;
  const index = Number(numberIn(key));
  return Number.isInteger(index) ? container[index] : fail("unsupported index value in list");
}

const inside = (value: Value) => (value instanceof Optional ? value.value : value);
const unwrapped = (type: Type) => (type.name === "optional" ? parameterOf(type) : type);

/** Compiles an expression that stands inside a chain. */
export function compileLink(node: Node, scope: Scope): Code {
  const code = scope.compile(node);
  return { type: code.type, run: code.chain ?? code.run };
}

/** After one optional step, the rest of a chain is optional too. */
function access(operand: Code, key: Code, type: Type, optional: boolean): Code {
  const { chain: start = operand.run, isChoice } = operand;
  function chain(frame: Frame): Value {
    const container = start(frame);
    const wanted = key.run(frame);
    const found = lookUp(inside(container), wanted);
    const mayBeAbsent = optional || container instanceof Optional;
    spend(mayBeAbsent && found === undefined ? 0 : 1);
    if (mayBeAbsent) return new Optional(found);
    if (found !== undefined) return found;
    return fail(`${isList(container) ? "index out of bounds" : "no such key"}: ${unbox(wanted)}`);
  }
  return {
    type: optional || operand.type.name === "optional" ? optionalOf(type) : type,
    chain,
    isChoice,
    run(frame) {
      spend(isChoice ? 0 : 1);
      return chain(frame);
    },
  };
}

function typeOfField(container: Type, { field, offset }: NodeOf<"select">): Type {
  if (container.name === "dyn" || container.name === "map") return parameterOf(container, 1);
  const { fields, hasAnyField } = container;
  if (hasAnyField) return DYN;
  if (!fields) throw new CompileError(`type '${formatType(container)}' does not support field selection`, offset);
  const found = fields.get(field);
  if (!found) throw new CompileError(`undefined field '${field}'`, offset);
  return found.type;
}

export function compileSelect(node: NodeOf<"select">, scope: Scope): Code {
  const operand = scope.compile(node.operand);
  const key = { type: STRING, run: () => node.field };
  return access(operand, key, typeOfField(unwrapped(operand.type), node), node.optional);
}

export function compileHas(node: NodeOf<"select">, scope: Scope): Code {
  const { run, chain = run } = compileSelect({ ...node, optional: true }, scope);
  return {
    type: BOOL,
    run(frame) {
      const isPresent = inside(chain(frame)) !== undefined;
      spend(isPresent ? 0 : 1);
      return isPresent;
    },
  };
}

export function compileIndex(node: NodeOf<"index">, scope: Scope): Code {
  const operand = scope.compile(node.operand);
  const index = compileLink(node.index, scope);
  const container = unwrapped(operand.type);
  const { name } = container;
  const keyType = name === "list" ? INT : name === "map" ? parameterOf(container) : name === "dyn" ? DYN : undefined;
  if (!keyType || !join(keyType, index.type)) throw noOverload("_[_]", [operand.type, index.type], node.offset);
  return access(operand, index, container.parameters.at(-1) ?? DYN, node.optional);
}
