import { Functions } from "../overloads.ts";
import type { Code } from "../scope.ts";
import type { Value } from "../values.ts";
import { authorization } from "./authorization.ts";
import { conversions } from "./conversions.ts";
import { namedFormats } from "./formats.ts";
import { lists } from "./lists.ts";
import { network } from "./network.ts";
import { operators } from "./operators.ts";
import { printf } from "./printf.ts";
import { quantities } from "./quantities.ts";
import { patternOf, regularExpressions } from "./regex.ts";
import { semanticVersions } from "./semver.ts";
import { strings } from "./strings.ts";
import { time } from "./time.ts";

export const functions = new Functions([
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
  semanticVersions,
  authorization,
]);

const conversionNames = ["bool", "int", "uint", "double", "string", "duration", "timestamp"];
const patternNames = ["matches", "#matches", "#find", "#findAll"];

/** A conversion of a literal, or a literal pattern, is found to be wrong before the expression ever runs. */
export function checkLiteral(name: string, lastArgument: Value, call: Code): void {
  if (conversionNames.includes(name)) call.run([]);
  if (patternNames.includes(name) && typeof lastArgument === "string") patternOf(lastArgument);
}
