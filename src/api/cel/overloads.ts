// Functions: how they are declared, checked against their arguments, and chosen at run time.
import { callCostOf } from "./call-costs.ts";
import { spend, work } from "./cost.ts";
import { CompileError, EvaluationError, fail } from "./errors.ts";
import { type Code, type Frame, noOverload } from "./scope.ts";
import { DYN, fits, isParameter, join, substitute, type Type, typeNamed } from "./types.ts";
import { Boxed, typeNameOf, unbox, type Value } from "./values.ts";

type Implementation = (...args: never[]) => unknown;

/**
 * By signature: `size(string): int`, or `string#size(): int` for a method. An implementation sees the content of a
 * boxed type that its signature names, and its result is boxed likewise.
 */
export type Library = Readonly<Record<string, Implementation>>;

interface Overload {
  readonly parameters: readonly Type[];
  readonly result: Type;
  readonly implementation: Implementation;
}

const nativeTypes = new Set(["dyn", "bool", "int", "double", "string", "bytes", "list", "map", "optional"]);
const isBoxed = (type: Type) => !isParameter(type) && !nativeTypes.has(type.name);

/** Reads `int, map<string, list<A>>`. */
function parseTypes(text: string): Type[] {
  const tokens = (text.match(/\w+|[<>]/g) ?? []).reverse();
  const readList = (): Type[] => {
    const types: Type[] = [];
    for (let name = tokens.pop(); name && name !== ">"; name = tokens.pop()) {
      types.push(typeNamed(name, ...(tokens.at(-1) === "<" && tokens.pop() ? readList() : [])));
    }
    return types;
  };
  return readList();
}

/** The same functions for each of several types. */
export function forEachType(types: readonly string[], declare: (type: string) => Library): Library {
  return Object.assign({}, ...types.map(declare));
}

function accepts({ parameters }: Overload, values: readonly Value[]): boolean {
  return parameters.every(
    (type, index) => isParameter(type) || type.name === "dyn" || type.name === typeNameOf(values[index] ?? null),
  );
}

function invoke({ parameters, result, implementation }: Overload, values: readonly Value[]): Value {
  const args = values.map((value, index) => (isBoxed(parameters[index] ?? DYN) ? unbox(value) : value));
  const returned = implementation(...(args as never[]));
  return isBoxed(result) ? new Boxed(result.name, returned) : (returned as Value);
}

/** Functions that do not go through their arguments, or count their own work. */
const constantTime = new Set(["size", "#size", "dyn", "type", "==", "!=", "in", "optional.of", "#orValue"]);

function traversalCost(value: Value): number {
  if (typeof value === "string" || value instanceof Uint8Array) return value.length / 10;
  return Array.isArray(value) ? value.length : 0;
}

/** After an error, upstream still evaluates and charges a call of one or two arguments. A failed one has size 1. */
function evaluateAll(args: readonly Code[], frame: Frame): { values: Value[]; failure: EvaluationError | undefined } {
  const values: Value[] = [];
  let failure: EvaluationError | undefined;
  for (const arg of args) {
    try {
      values.push(arg.run(frame));
    } catch (error) {
      if (!(error instanceof EvaluationError)) throw error;
      failure ??= error;
      values.push(null);
      if (args.length > 2) break;
    }
  }
  return { values, failure };
}

export class Functions {
  /** The overloads by function name. A method has a `#` before its name. */
  readonly #byName = new Map<string, Overload[]>();
  readonly #minor: number;

  constructor(libraries: readonly Library[], minor: number) {
    this.#minor = minor;
    for (const [signature, implementation] of libraries.flatMap((library) => Object.entries(library))) {
      const [, receiver, name, parameters, result = ""] = /^(?:(.+)#)?(.+)\((.*)\): (.+)$/.exec(signature) ?? [];
      const key = `${receiver ? "#" : ""}${name}`;
      const overload = {
        parameters: parseTypes(`${receiver ?? ""} ${parameters}`),
        result: parseTypes(result)[0] ?? DYN,
        implementation,
      };
      this.#byName.set(key, [...(this.#byName.get(key) ?? []), overload]);
    }
  }

  has(name: string): boolean {
    return this.#byName.has(name);
  }

  /** Where an argument is `dyn`, several overloads may fit, and the values choose among them. A call is free
   * if upstream works it out beforehand. */
  call(name: string, args: readonly Code[], offset: number, isFree: boolean): Code {
    const overloads = this.#byName.get(name);
    const shownName = name.replace("#", "");
    if (!overloads) throw new CompileError(`undeclared reference to '${shownName}'`, offset);
    const types = args.map(({ type }) => type);
    const candidates = overloads.flatMap((overload) => {
      const { parameters, result } = overload;
      const bound = new Map<string, Type>();
      const isFit =
        parameters.length === types.length && parameters.every((each, index) => fits(types[index] ?? DYN, each, bound));
      return isFit ? [{ ...overload, type: substitute(result, bound) }] : [];
    });
    if (candidates.length === 0) throw noOverload(shownName, types, offset);
    const costOf = isFree ? () => 0 : callCostOf(name, candidates.length === 1, this.#minor);
    const traverses = !constantTime.has(name);
    return {
      type: candidates.map(({ type }) => type).reduce((a, b) => join(a, b) ?? DYN),
      run(frame) {
        const { values, failure } = evaluateAll(args, frame);
        if (values.length === args.length) spend(costOf(values[0] ?? null, values[1] ?? null));
        if (failure) throw failure;
        work(traverses ? Math.max(1, ...values.map(traversalCost)) : 1);
        return invoke(candidates.find((each) => accepts(each, values)) ?? fail("no such overload"), values);
      },
    };
  }
}
