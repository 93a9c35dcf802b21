import { Functions } from "../overloads.ts";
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
import { durationOf, time, timestampOf } from "./time.ts";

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

/** Functions whose last argument, if it is a literal, is checked before the expression ever runs. */
export const literalChecks = new Map<string, (text: string) => unknown>([
  ["duration", durationOf],
  ["timestamp", timestampOf],
  ...["matches", "#matches", "#find", "#findAll"].map((name) => [name, patternOf] as const),
]);
