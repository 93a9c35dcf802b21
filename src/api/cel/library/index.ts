import type { Dialect } from "../dialect.ts";
import type { Library } from "../overloads.ts";
import { Functions } from "../overloads.ts";
import type { Node } from "../parser.ts";
import type { Code } from "../scope.ts";
import type { Value } from "../values.ts";
import { authorization } from "./authorization.ts";
import { conversions } from "./conversions.ts";
import { namedFormats } from "./formats.ts";
import { listExtensionsOf } from "./list-extensions.ts";
import { lists } from "./lists.ts";
import { network } from "./network.ts";
import { operators, optionalLists } from "./operators.ts";
import { printf } from "./printf.ts";
import { quantities } from "./quantities.ts";
import { patternOf, regularExpressions } from "./regex.ts";
import { semanticVersions } from "./semver.ts";
import { strings } from "./strings.ts";
import { time } from "./time.ts";

const common = [
  operators,
  conversions,
  strings,
  printf,
  regularExpressions,
  lists,
  time,
  quantities,
  network,
  namedFormats,
  authorization,
];

const jsonPatch: Library = {
  "jsonpatch.escapeKey(string): string": (key: string) => key.replaceAll("~", "~0").replaceAll("/", "~1"),
};

const known = new Map<string, Functions>();

export function functionsOf({ minor, isMutation = false }: Dialect): Functions {
  const key = `${minor} ${isMutation}`;
  const functions =
    known.get(key) ??
    new Functions(
      [
        ...common,
        ...(minor >= 33 ? [optionalLists] : []),
        ...(minor >= 34 ? [semanticVersions] : []),
        ...(minor >= 35 ? [listExtensionsOf(minor)] : []),
        ...(isMutation ? [jsonPatch] : []),
      ],
      minor,
    );
  known.set(key, functions);
  return functions;
}

const conversionNames = ["bool", "int", "uint", "double", "string", "bytes", "duration", "timestamp", "dyn", "type"];
const patternNames = ["matches", "#matches", "#find", "#findAll"];

/** Whether an expression has only literals, and lists, maps and conversions of them. Upstream works it out just once. */
export function isConstant(node: Node | undefined): boolean {
  if (node?.type === "list") return node.items.every(({ value }) => isConstant(value));
  if (node?.type === "map") return node.entries.every(({ key, value }) => isConstant(key) && isConstant(value));
  if (node?.type !== "call") return node?.type === "literal";
  return !node.target && conversionNames.includes(node.name) && isConstant(node.args[0]);
}

/** A conversion of a constant, or a constant pattern, is found to be wrong before the expression ever runs. */
export function checkConstant(name: string, lastArgument: Value, call: Code): void {
  if (conversionNames.includes(name)) call.run([]);
  if (patternNames.includes(name) && typeof lastArgument === "string") patternOf(lastArgument);
}
