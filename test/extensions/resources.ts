import { customResourceDefinitions } from "../../src/model/generated/resources.ts";
import {
  array,
  definition,
  faultsOf,
  instance,
  integer,
  keyedBy,
  object,
  open,
  resourceOf,
  rules,
  string,
  version,
} from "./support.ts";

const formats = {
  "date-time": ["2030-01-01T00:00:00.5+01:00", "2030-01-01t00:00:00z", "2030-01-01", "2030-02-30T00:00:00Z"],
  date: ["2030-01-01", "2030-1-1"],
  duration: ["1h30m", "3 days", "1w", "soon", "5"],
  byte: ["aGk=", "", "aGk", "a-_="],
  uri: ["https://a.example/b", "/a", "a", "mailto:a@b.example"],
  email: ["a@b.example", "A <a@b>", "a", "a b@c"],
  hostname: ["a.example", "a", "a-b", "a_b", "-a", "a.b", "a.example."],
  ipv4: ["192.0.2.1", "192.0.02.1", "192.0.2", "::1"],
  ipv6: ["2001:db8::1", "192.0.2.1"],
  cidr: ["192.0.2.1/24", "192.0.2.1"],
  mac: ["02:00:00:00:00:01", "0200.0000.0001", "02:00"],
  uuid: ["0e0e0e0e-0e0e-0e0e-0e0e-0e0e0e0e0e0e", "0e"],
  isbn: ["0-306-40615-2", "9780306406157", "9780306406158"],
  hexcolor: ["#fff", "#ffff"],
  "k8s-short-name": ["a-b", "a.b"],
};

const failing = (rest) =>
  object({ a: integer, m: { type: "object", additionalProperties: integer } }, rules({ rule: "false", ...rest }));
const entry = object({ k: string, v: integer }, { required: ["k"] });

/** A schema, and values to try under it. */
const fields = {
  text: [{ ...string, minLength: 2, maxLength: 3, pattern: "^\\pL+$" }, "ééé", "1", "1234", "12", 1, null, {}],
  count: [{ ...integer, minimum: 2, maximum: 8, exclusiveMaximum: true, multipleOf: 2 }, 2, 1, 8, 2.5, "2"],
  small: [{ ...integer, format: "int32" }, 2 ** 31 - 1, 2 ** 31],
  large: [integer, 9007199254740993n, 1e30],
  ratio: [{ type: "number", multipleOf: 0.1 }, 0.3, 1, 0.35],
  share: [{ type: "number", minimum: 0.5, maximum: 1.5 }, 0, 0.25, 1, 2],
  choice: [{ ...string, enum: ["a"], nullable: true }, "a", "b", null, 1],
  either: [{ "x-kubernetes-int-or-string": true, pattern: "%$" }, 1, "1%", "1", true, 1.5],
  list: [array(string, { minItems: 1, maxItems: 2 }), [], ["a", 1, "c"], [null], "a"],
  filled: [array({ ...string, default: "d" }), [null, "a"]],
  set: [array(integer, { "x-kubernetes-list-type": "set" }), [1, 2, 1, 1]],
  keyed: [array(entry, keyedBy("k")), [{ k: "a" }, { k: "a", v: 1 }], [{ v: 1 }], [1, 1], [null, null]],
  map: [
    { type: "object", additionalProperties: integer, minProperties: 1, maxProperties: 2 },
    {},
    { a: "b" },
    { a: 1, b: 2, c: 3 },
    { a: null, b: 1 },
    JSON.parse('{"__proto__":1}'),
  ],
  loose: [
    { type: "object", additionalProperties: true },
    { a: { b: 1 }, c: [{ d: 1 }], e: null },
  ],
  shut: [{ type: "object", additionalProperties: false }, { a: 1 }],
  kept: [object({ known: object({}) }, open), { known: { a: 1 }, other: { b: null } }],
  keptList: [array(object({}), open), [{ a: 1 }]],
  defaulted: [
    object({
      a: { ...string, default: "d" },
      n: { ...string, default: "d", nullable: true },
      o: object({ b: { ...integer, default: 1 } }, { default: {} }),
    }),
    {},
    { a: null, n: null, z: 1 },
  ],
  one: [
    object({ a: string, b: string }, { oneOf: [{ required: ["a"] }, { required: ["b"] }] }),
    { a: "" },
    {},
    { a: "", b: "" },
  ],
  any: [{ ...string, anyOf: [{ format: "ipv4" }, { format: "ipv6" }] }, "::1", "a"],
  all: [{ ...integer, allOf: [{ minimum: 1 }, { maximum: 2 }], not: { enum: [2] } }, 1, 0, 2],
  embedded: [
    { type: "object", "x-kubernetes-embedded-resource": true, ...open },
    { apiVersion: "v1", kind: "A", metadata: { name: "a", odd: 1 }, data: 1 },
    {},
    { apiVersion: "a/b/c", kind: "A" },
    { apiVersion: "v1", kind: "a_b" },
    { apiVersion: "v1", kind: "A", metadata: { name: "a/b", labels: { "!": "" } } },
    { apiVersion: 1, kind: "A" },
  ],
  worded: [failing({ message: " «no» " }), {}],
  computed: [
    failing({ message: "«fallback»", messageExpression: "'«' + (self.a > 0 ? 'positive' : 'a\\nb') + '»'" }),
    { a: 1 },
    { a: 0 },
    {},
  ],
  placed: [failing({ message: "«here»", reason: "FieldValueForbidden", fieldPath: ".m['x.y']" }), {}],
  required: [failing({ message: "«here»", reason: "FieldValueRequired", fieldPath: ".a" }), {}, { a: "b" }],
  values: [{ type: "object", maxProperties: 3, additionalProperties: { ...integer, ...rules("self > 0") } }, { a: 0 }],
  first: [{ ...integer, ...rules({ rule: "oldSelf.hasValue() || self == 0", optionalOldSelf: true }) }, 0, 1],
  ...Object.fromEntries(Object.entries(formats).map(([format, texts]) => [format, [{ ...string, format }, ...texts]])),
};

export async function ask({ client, note, install, settle }) {
  const properties = Object.fromEntries(Object.entries(fields).map(([name, [schema]]) => [name, schema]));
  await install(customResourceDefinitions, definition("Sample", [version("v1", object({ spec: object(properties) }))]));
  await settle();
  const samples = resourceOf("Sample");
  for (const [name, [, ...values]] of Object.entries(fields)) {
    for (const value of values) {
      const warnings = [];
      const options = { dryRun: true, onWarning: (warning) => warnings.push(warning) };
      const created = client.create(samples, instance(samples, "a", { spec: { [name]: value } }), options);
      const shown = typeof value === "bigint" ? value : JSON.stringify(value);
      note(`${name} ${shown}`, await created.then(({ spec }) => [spec[name], ...warnings], faultsOf));
    }
  }
}
