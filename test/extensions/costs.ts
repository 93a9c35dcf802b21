// The estimated cost of rules. A refusal gives it to six digits if it is just over the budget, so each rule is put on the
// items of a list whose `maxItems` brings it there.
//
//   COST_RULES=3000 COST_SEED=2   other and more rules, for a run that records and then a run that compares
import { customResourceDefinitions } from "../../src/model/generated/resources.ts";
import { seededRandom } from "../../src/model/interfaces/random.ts";
import { fields, generateRule } from "./generated-rules.ts";
import { array, definition, integer, object, rules, string, version } from "./support.ts";

const { COST_RULES = "500", COST_SEED = "1" } = process.env;
const BUDGET = 10_000_000;

function causesFor(client, schema) {
  const draft = definition("Cost", [version("v1", schema)]);
  return client.create(customResourceDefinitions, draft, { dryRun: true }).then(
    () => [],
    (error) => error.details?.causes ?? Promise.reject(error),
  );
}

export async function costOf(client, rule) {
  const factorAt = async (maxItems) => {
    const [cause] = await causesFor(client, object({ spec: array(object(fields, rules(rule)), { maxItems }) }));
    return (
      cause &&
      (/^Forbidden: estimated rule cost exceeds budget by factor of (.*?)x/.exec(cause.message)?.[1] ?? "refused")
    );
  };
  for (const count of [BUDGET + 1, 100_001, 1001, 11, 1]) {
    const factor = await factorAt(count);
    if (factor === "more than 100") continue;
    if (!Number(factor)) return factor ?? 0;
    const closer = Math.ceil((1.2 * count) / Number(factor));
    return Math.round((Number(await factorAt(closer)) * BUDGET) / closer);
  }
  return "more than 100 times the budget";
}

const costly = "self.all(a, self.all(b, a == b))";
const values = (additionalProperties, rest) => ({ type: "object", additionalProperties, ...rest });
const required = (properties) => object(properties, { required: Object.keys(properties) });
const scan = (path) =>
  `${path}.contains('a text that is long enough to make this cost more than the budget allows, and then some more of it, and then yet some more of it, and then yet some more of it, and then yet some more of it, and then yet some more of it, and then yet some more of it, and then yet some more of it, and then yet some more of it, and then more')`;
const loop = (path) => `${path}.all(a, ${Array(3).fill("[1].size() == 1").join(" && ")})`;
const heavy = Array(5).fill("[1].size() == 1").join(" && ");
const shapes = {
  strings: string,
  integers: integer,
  booleans: { type: "boolean" },
  durations: { ...string, format: "duration" },
  dates: { ...string, format: "date" },
  times: { ...string, format: "date-time" },
  ports: { "x-kubernetes-int-or-string": true },
  lists: array(integer),
  "objects with required fields": required({
    a: string,
    é: required({ b: integer }),
    c: { ...string, default: "c" },
    d: { "x-kubernetes-preserve-unknown-fields": true },
  }),
};
const identity = { apiVersion: string, kind: string };
const boundedName = object({ name: { ...string, maxLength: 9 }, generateName: string });
const withSpec = (spec) => object({ spec });

/** Schemas in which sizes and counts follow from the size of a request, or in which the whole refusal matters. */
const schemas = {
  ...Object.fromEntries(
    Object.entries(shapes).flatMap(([title, shape]) => [
      [`a loop over a list of ${title}`, withSpec(array(shape, rules(`self.all(a, ${heavy})`)))],
      [`a loop over a map of ${title}`, withSpec(values(shape, rules(`self.all(a, ${heavy})`)))],
      [`a rule on each of a list of ${title}`, withSpec(array({ ...shape, ...rules(heavy) }))],
    ]),
  ),
  "a rule on each value of a map": withSpec(values({ ...integer, ...rules(heavy) }, { maxProperties: 200_001 })),
  "a rule in two lists": withSpec(array(array({ ...integer, ...rules(heavy) }, { maxItems: 501 }), { maxItems: 400 })),
  "a bounded list in an unbounded one": withSpec(array(array({ ...integer, ...rules(heavy) }, { maxItems: 1 }))),
  "an unbounded string": withSpec({ ...string, ...rules(scan("self")) }),
  "unbounded bytes": withSpec({ ...string, format: "byte", ...rules(scan("string(self)")) }),
  "an unbounded int or string": withSpec({ "x-kubernetes-int-or-string": true, ...rules(scan("self")) }),
  "the name": object({}, rules(scan("self.metadata.name"))),
  "a bounded name": object({ metadata: boundedName }, rules(scan("self.metadata.name"))),
  "a bounded name beside the type": object({ ...identity, metadata: boundedName }, rules(scan("self.metadata.name"))),
  "the old value": withSpec(array(integer, rules(loop("oldSelf")))),
  "an optional old value": withSpec(
    array(integer, { maxItems: 3, ...rules({ rule: loop("oldSelf.value()"), optionalOldSelf: true }) }),
  ),
  "a message": withSpec(
    array(
      { ...string, ...rules({ rule: "true", messageExpression: `${scan("self")} ? 'a' : 'b'` }) },
      { maxItems: 50 },
    ),
  ),
  "a message that converts a number": withSpec({
    ...integer,
    ...rules({ rule: "true", messageExpression: "'is ' + string(self)" }),
  }),
  "many rules": withSpec(
    array(
      integer,
      rules(...[200, 1, 5, 3, 4, 2].map((count) => `self.all(a, ${Array(count).fill("[1] != [a]").join(" && ")})`)),
    ),
  ),
  "a costly rule beside one that does not compile": withSpec(array(integer, rules("nothing", costly))),
};

export async function ask({ client, note }) {
  for (const [title, schema] of Object.entries(schemas)) {
    const causes = await causesFor(client, schema);
    const gistOf = (message) => (message.startsWith("Forbidden") ? message.replace(/ \(try .*/, "") : "invalid");
    note(
      title,
      causes.map(({ field, message }) => `${field.replace(/.*validations/, "")} ${gistOf(message)}`),
    );
  }
  const random = seededRandom(Number(COST_SEED));
  for (let index = 0; index < Number(COST_RULES); index++) {
    const rule = generateRule(random, 1 + (index % 4));
    note(rule, await costOf(client, rule));
  }
}
