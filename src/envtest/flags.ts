// Reads a command line as Go programs do, by a table of the flags that are known.

import { messageOf, UserError } from "../model/meta/errors.ts";
import { parseBoolean } from "../model/release/switches.ts";
import { own } from "../model/values/json.ts";
import { parseDurationMs } from "../model/values/time.ts";

export interface Flag<Value> {
  /** The flag may stand alone, and never takes the next argument as its value. */
  readonly isSwitch?: boolean;
  /** `given` has an item for each use of the flag, and may be empty. Throws to refuse a value. */
  read(given: readonly string[]): Value;
}

export type FlagTable = Readonly<Record<string, Flag<unknown>>>;
export type FlagValues<Table extends FlagTable> = { readonly [Name in keyof Table]: ReturnType<Table[Name]["read"]> };

/** A flag whose last value counts. With no value, or an empty one, it reads as `fallback`. */
export function parsed<Value, Fallback>(parse: (text: string) => Value, fallback: Fallback): Flag<Value | Fallback> {
  return {
    read(given) {
      const last = given.at(-1);
      return last ? parse(last) : fallback;
    },
  };
}

export const text = <Fallback extends string | undefined = undefined>(fallback?: Fallback) =>
  parsed(String, fallback as Fallback);

export const toggle = (fallback: boolean): Flag<boolean> => ({ ...parsed(parseBoolean, fallback), isSwitch: true });

export function wholeNumber(fallback: number, min = 0, max = 2 ** 31): Flag<number> {
  return parsed((value) => {
    if (/^\d+$/.test(value) && Number(value) >= min && Number(value) <= max) return Number(value);
    throw new UserError(`it takes a whole number from ${min} to ${max}`);
  }, fallback);
}

export function oneOf(...choices: readonly string[]): Flag<string | undefined> {
  return parsed((value) => {
    if (choices.includes(value)) return value;
    throw new UserError(`it takes one of ${choices.join(", ")}`);
  }, undefined);
}

export const repeated: Flag<readonly string[]> = { read: (given) => given };

/** The items of every use of the flag, which are separated by commas. */
export const list: Flag<string[]> = {
  read: (given) => given.flatMap((value) => value.split(",").map((item) => item.trim())).filter(Boolean),
};

export function required<Value>({ read }: Flag<Value | undefined>): Flag<Value> {
  return {
    read(given) {
      const value = read(given);
      if (value === undefined || !given.some(Boolean)) throw new UserError("it is required");
      return value;
    },
  };
}

/** A flag that changes no behaviour here. */
export const ignored: Flag<void> = { read() {} };
export const ignoredSwitch: Flag<void> = { isSwitch: true, read() {} };

/** A flag that is accepted with the value that describes what Wherry does, and with no other. */
export function only(supported: string | boolean): Flag<void> {
  const isSwitch = typeof supported === "boolean";
  const meaningOf = (value: string) => (isSwitch ? parseBoolean(value) : (parseDurationMs(value) ?? value));
  const { read } = parsed((value) => {
    if (meaningOf(value) !== meaningOf(String(supported))) throw new UserError(`only ${supported} is supported`);
  }, undefined);
  return { isSwitch, read };
}

/** Returns what `read` does, or throws its error under the flag's name. */
export function underFlag<Value>(name: string, read: () => Value): Value {
  try {
    return read();
  } catch (cause) {
    throw new UserError(`--${name}: ${messageOf(cause)}`, { cause });
  }
}

/** Refuses, by its name, a flag that is not in the table. */
export function parseFlags<Table extends FlagTable>(table: Table, args: readonly string[]): FlagValues<Table> {
  const given = new Map<string, string[]>();
  const rest = [...args];
  for (let arg = rest.shift(); arg !== undefined; arg = rest.shift()) {
    // envtest's templates of arguments leave empty ones behind.
    if (arg === "") continue;
    const [, spelling, inline] = /^--?([^=]+)(?:=(.*))?$/s.exec(arg) ?? [];
    if (!spelling) throw new UserError(`${JSON.stringify(arg)} is not a flag`);
    const name = spelling.replaceAll("_", "-");
    const flag = own(table, name);
    if (!flag) throw new UserError(`--${name} is not supported`);
    const value = inline ?? (flag.isSwitch ? "true" : rest.shift());
    if (value === undefined) throw new UserError(`--${name} needs a value`);
    given.set(name, [...(given.get(name) ?? []), value]);
  }
  const values = Object.entries(table).map(([name, { read }]) => [
    name,
    underFlag(name, () => read(given.get(name) ?? [])),
  ]);
  return Object.fromEntries(values);
}
