// Makes small random edits to an object: the mistakes that people make, and some that only programs make.
import type { Random } from "../../../src/model/interfaces/random.ts";
import type { Schema } from "../../../src/model/schema/schema.ts";

/** A path, and the value to put there. With no value, what is there is removed. */
export type Mutation = [path: (string | number)[], value?: unknown];

const texts = [
  "",
  "",
  "other",
  "other",
  "Not Valid!",
  "UPPER",
  "a.b",
  "a/b",
  "/abs",
  "../up",
  "-",
  "0",
  "x".repeat(64),
  "127.0.0.1",
  "010.0.0.1",
  "192.0.2.1/24",
  "150%",
];
const pools = {
  int32: [-1, 0, 0, 1, 2, 7, 101, 70_000, 200_000],
  int64: [-1, 0, 1, 7, 700, 2 ** 33],
  boolean: [true, false],
  quantity: ["-1", "0", "1m", "1500m", "3", "2Gi", "100Ti"],
  intOrString: [-1, 0, 1, 70_000, "0%", "50%", "150%", "name", "Not Valid!"],
  time: ["2000-01-01T00:00:00Z", "2003-01-01T00:00:00Z"],
  microTime: ["2003-01-01T00:00:00.000000Z"],
  bytes: ["", "e30=", "AAEC"],
  double: [0.5],
  any: [{ a: 1 }, "text"],
};
const mapKeys = ["other", "Not Valid!", "memory", "storage", "example.com/other"];
const wrongTypes = ["text", 5, true, [], {}];

/** Fields that are never mutated, because the server owns them or they would change the request's target. */
const untouched =
  /^(apiVersion|kind|metadata\.(namespace|uid|resourceVersion|selfLink|generateName|managedFields|\w+Timestamp))$/;

interface MutableField {
  path: (string | number)[];
  schema: Schema;
  choices?: readonly string[];
  value: unknown;
}

/** Yields every value in the object, and every absent field that its structs could have. */
function* fieldsIn(place: MutableField): Generator<MutableField> {
  const { path, schema, value, choices } = place;
  if (untouched.test(path.join("."))) return;
  if (path.length > 0) yield place;
  if (value == null) return;
  if (schema.type === "struct") {
    for (const field of schema.fields.values()) {
      yield* fieldsIn({
        path: [...path, field.name],
        schema: field.schema,
        choices: field.enum,
        value: value[field.name],
      });
    }
  } else if (schema.type === "list") {
    for (const [index, item] of value.entries())
      yield* fieldsIn({ path: [...path, index], schema: schema.items, choices, value: item });
  } else if (schema.type === "map") {
    for (const [key, item] of Object.entries(value))
      yield* fieldsIn({ path: [...path, key], schema: schema.values, value: item });
  }
}

export function mutator(
  object,
  schema: Schema,
  random: Random,
  isWanted: (path: Mutation[0]) => boolean,
): () => Mutation {
  const pick = (list) => list[random.below(list.length)];
  const places = [...fieldsIn({ path: [], schema, value: object })].filter(({ path }) => isWanted(path));
  const present = places.filter(({ value }) => value !== undefined);

  function invent({ path, schema, choices, value }: MutableField): unknown {
    if (schema.type === "struct") return {};
    if (schema.type === "map") return { ...value, [pick(mapKeys)]: invent({ path, schema: schema.values }) };
    if (schema.type === "list")
      return [...(value ?? []), value?.length ? pick(value) : invent({ path, schema: schema.items, choices })];
    if (schema.type !== "string") return pick(pools[schema.type]);
    // Reusing the value of another field with the same name produces duplicates and valid references.
    const sameNamed = present.filter((other) => other.path.at(-1) === path.at(-1) && typeof other.value === "string");
    const apt = choices ?? sameNamed.map((other) => other.value);
    return pick(apt.length > 0 && random.below(3) === 0 ? apt : texts);
  }

  return () => {
    const place = pick(present.length === 0 || random.below(3) === 0 ? places : present);
    const roll = place.value === undefined ? 99 : random.below(100);
    if (roll < 25) return [place.path];
    if (roll < 28) return [place.path, pick(wrongTypes)];
    return [place.path, invent(place)];
  };
}

/**
 * Unlike `structuredClone`, this copies a value once for each place that holds it, so that an edit changes only one.
 */
const copyOf = (value: unknown) => JSON.parse(JSON.stringify(value));

export function mutated(object, mutations: readonly Mutation[]) {
  const copy = copyOf(object);
  for (const [path, value] of mutations) {
    const parent = path.slice(0, -1).reduce((inner, step) => inner?.[step], copy);
    const last = path.at(-1);
    if (typeof parent !== "object" || parent === null || Array.isArray(parent) !== (typeof last === "number")) continue;
    if (value !== undefined) parent[last] = copyOf(value);
    else if (Array.isArray(parent)) parent.splice(last, 1);
    else delete parent[last];
  }
  return copy;
}
