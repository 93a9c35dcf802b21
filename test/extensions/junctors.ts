// Seeded schemas with `anyOf`, `oneOf`, `allOf` and `not`. Suites match the words of these refusals, so those are noted.
// JUNCTOR_COUNT asks more of them, for a comparison that is not kept.
import { customResourceDefinitions } from "../../src/model/generated/resources.ts";
import { seededRandom } from "../../src/model/interfaces/random.ts";
import {
  array,
  definition,
  faultsOf,
  instance,
  integer,
  object,
  resourceOf,
  rules,
  string,
  version,
} from "./support.ts";

const COUNT = Number(process.env.JUNCTOR_COUNT ?? 120);

const text = {
  schema: { ...string, nullable: true },
  values: ["a", "abc", "192.0.2.1", null, 1, [], true],
  checks: [
    { enum: ["a"] },
    { pattern: "^1" },
    { minLength: 2 },
    { format: "ipv4" },
    { format: "odd" },
    { maxLength: 1 },
  ],
};
const count = {
  schema: integer,
  values: [1, 4, 9, 2.5, "a"],
  checks: [{ minimum: 5 }, { maximum: 2 }, { multipleOf: 2 }, { enum: [1] }, { format: "int32" }, { format: "date" }],
};
const port = {
  schema: { "x-kubernetes-int-or-string": true },
  values: [1, 9, "a", "192.0.2.1"],
  checks: [...text.checks, ...count.checks],
};
const list = { schema: array(text.schema), checks: [{ minItems: 2 }, { maxItems: 1 }, { format: "date" }] };
const parts = { text, count, port, list };
const whole = {
  schema: object(Object.fromEntries(Object.entries(parts).map(([name, { schema }]) => [name, schema]))),
  checks: [{ required: ["text"] }, { required: ["count", "list"] }, { minProperties: 3 }, { maxProperties: 1 }],
};

function generator(random) {
  const pick = (choices) => choices[random.below(choices.length)];
  const some = (choices) => choices.filter(() => random.below(2));
  const several = (make) => Array.from({ length: 1 + random.below(3) }, make);
  const byPart = (make) => Object.fromEntries(some(Object.entries(parts)).map(([name, part]) => [name, make(part)]));

  function valueFor(shape) {
    if (shape === whole) return byPart(valueFor);
    return shape === list ? several(() => valueFor(text)) : pick(shape.values);
  }
  function junctor(shape, depth) {
    const name = pick(["anyOf", "anyOf", "oneOf", "oneOf", "allOf", "not"]);
    const make = () => alternative(shape, depth);
    return { [name]: name === "not" ? make() : [make(), ...several(make).slice(1)] };
  }
  function alternative(shape, depth) {
    return {
      ...pick(shape.checks),
      ...pick([{}, pick(shape.checks)]),
      ...(shape === whole && { properties: byPart((part) => alternative(part, depth)) }),
      ...(shape === list && random.below(2) && { items: alternative(text, depth) }),
      ...(depth > 0 && random.below(4) === 0 && junctor(shape, depth - 1)),
    };
  }
  return () => {
    const shape = pick([whole, whole, whole, text, count, port, list]);
    return { schema: { ...shape.schema, ...junctor(shape, 1) }, value: valueFor(shape) };
  };
}

/** The formats of numbers count from 1.36 on. */
const sized = [
  { type: "integer", format: "int32" },
  { type: "integer", format: "int64" },
  { type: "integer", format: "float" },
  { type: "number", format: "double" },
  { type: "number", format: "float" },
  { type: "number", format: "int32" },
].flatMap((schema) => ["abc", 1, 2 ** 40, 2.5, true, [], {}].map((value) => ({ schema, value })));

/** A format changes how a value of another type is judged. */
const formatted = [
  string,
  integer,
  { type: "number" },
  { type: "boolean" },
  port.schema,
  array(string),
  object({}),
].flatMap((schema) =>
  ["2030-01-01", 1, 2.5, true, [], {}].map((value) => ({ schema: { ...schema, format: "date" }, value })),
);

/** Upstream visits an object's fields in no fixed order. */
const causesOf = ({ details }) =>
  [...new Set(details.causes.map(({ field, message }) => `${field}: ${message}`))].sort();

export async function ask({ client, note, install, settle }) {
  const cases = [...formatted, ...Array.from({ length: COUNT }, generator(seededRandom(1))), ...sized];
  const properties = Object.fromEntries(cases.map(({ schema }, index) => [`f${index}`, schema]));
  await install(customResourceDefinitions, definition("Choice", [version("v1", object(properties))]));
  const host = { ...string, format: "hostname", maxLength: 9, ...rules("dyn(self) != ''") };
  await install(customResourceDefinitions, definition("Host", [version("v1", object({ host }))]));
  await settle();
  const hosts = resourceOf("Host");
  const withList = client.create(hosts, instance(hosts, "a", { host: ["a"] }), { dryRun: true });
  note("a rule reads a list that a format let in", await withList.then(() => [], faultsOf));

  const choices = resourceOf("Choice");
  for (const [index, { schema, value }] of cases.entries()) {
    const created = client.create(choices, instance(choices, "a", { [`f${index}`]: value }), { dryRun: true });
    const { properties: _, ...shown } = schema;
    const detail = process.env.JUNCTOR_COUNT ? ` under ${JSON.stringify(shown)}` : "";
    note(`f${index} ${JSON.stringify(value)}${detail}`, await created.then(() => [], causesOf));
  }
}
