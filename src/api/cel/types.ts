// Static types. Those made from a schema also say how to read JSON as a value.

export interface Type {
  /** `int`, `list`, `optional`, `Quantity`, `object` and so on. A single capital is a type parameter. */
  readonly name: string;
  readonly parameters: readonly Type[];
  /** An object's fields, by the names that expressions use. */
  readonly fields?: ReadonlyMap<string, { readonly key: string; readonly type: Type }>;
  /** An object that has no schema: any field may be named, and is `dyn`. */
  readonly hasAnyField?: boolean;
  /** For a list whose order does not count: the fields that identify an item. It is empty for a set. */
  readonly keys?: readonly string[];
  /** For such a list: whether it is unequal to one that has an item twice. */
  readonly countsRepeats?: boolean;
  /** The most items, entries or bytes that the schema allows, for the estimate of an expression's cost. */
  readonly sizeMax?: number;
}

export const typeNamed = (name: string, ...parameters: Type[]): Type => ({ name, parameters });

export const DYN = typeNamed("dyn");
/** The type that nothing has settled yet, as in `[]` or `optional.none()`. It acts as `dyn`, but gives way to any other. */
export const UNSETTLED = typeNamed("dyn");
export const BOOL = typeNamed("bool");
export const INT = typeNamed("int");
export const STRING = typeNamed("string");

export const listOf = (item: Type) => typeNamed("list", item);
export const mapOf = (key: Type, value: Type) => typeNamed("map", key, value);
export const optionalOf = (value: Type) => typeNamed("optional", value);
export const parameterOf = (type: Type, index = 0) => type.parameters[index] ?? DYN;

export function objectOf(fields: Readonly<Record<string, Type>>): Type {
  const entries = Object.entries(fields).map(([key, type]) => [key, { key, type }] as const);
  return { name: "object", parameters: [], fields: new Map(entries) };
}

export function formatType({ name, parameters }: Type): string {
  return parameters.length > 0 ? `${name}(${parameters.map(formatType).join(", ")})` : name;
}

/** Whether a type has more parts than that. `[1].map(a, {a: a})` doubles one with each step. */
export function isLargerThan(type: Type, partsMax: number): boolean {
  const parts = [type];
  for (const part of parts) if (parts.push(...part.parameters) > partsMax) return true;
  return false;
}

const primitives = new Set(["bool", "int", "uint", "double", "string", "bytes", "list", "map"]);

/** The type that covers both, if they are compatible. */
export function join(a: Type, b: Type): Type | undefined {
  if (a === b || b === UNSETTLED) return a;
  if (a === UNSETTLED) return b;
  if (a.name === "dyn" || b.name === "dyn") return DYN;
  if (a.name === "null_type" && !primitives.has(b.name)) return b;
  if (b.name === "null_type" && !primitives.has(a.name)) return a;
  if (a.name !== b.name || a.fields !== b.fields) return undefined;
  const parameters = a.parameters.flatMap((each, index) => join(each, parameterOf(b, index)) ?? []);
  return parameters.length === a.parameters.length ? { ...a, parameters } : undefined;
}

export const isParameter = ({ name }: Type) => name.length === 1;

/** Whether an argument fits a declared type. Notes in `bound` what its type parameters stand for. */
export function fits(given: Type, declared: Type, bound: Map<string, Type>): boolean {
  if (isParameter(declared)) {
    const joined = join(bound.get(declared.name) ?? given, given);
    if (joined) bound.set(declared.name, joined);
    return joined !== undefined;
  }
  if (given.name !== declared.name && given.name !== "dyn" && declared.name !== "dyn") return false;
  return declared.parameters.every((each, index) => fits(parameterOf(given, index), each, bound));
}

export function substitute(type: Type, bound: ReadonlyMap<string, Type>): Type {
  if (isParameter(type)) return bound.get(type.name) ?? UNSETTLED;
  return typeNamed(type.name, ...type.parameters.map((each) => substitute(each, bound)));
}
