import { describe, expect, test } from "vitest";
import { encodeProtobuf } from "../wire/protobuf.ts";
import { stringifyYaml } from "../wire/yaml.ts";
import { encode } from "./encoding.ts";
import { protobufSchemaOf } from "./protobuf-schemas.ts";

const texts = [
  "plain",
  "two\nlines\n",
  "kept\n\n\n",
  "  indented\nblock",
  "\n",
  "\nitems: []\n",
  "é\u2028",
  "x".repeat(20_000),
];
const configMap = (index) => ({ metadata: { name: `c${index}` }, data: { empty: "", z: texts[index % texts.length] } });
const typed = (item) => ({ kind: "ConfigMap", apiVersion: "v1", ...item });
const metadata = { resourceVersion: "7" };

async function textOf(value, representation) {
  const { body } = await encode(200, value, representation);
  return (typeof body === "string" || Buffer.isBuffer(body) ? body : Buffer.concat([...body])).toString();
}

describe.for([0, 1, 3, 200])("%i items, encoded one by one, give the text of the whole", (count) => {
  const items = Array.from({ length: count }, (_, index) => configMap(index));
  const list = { kind: "ConfigMapList", apiVersion: "v1", metadata, items };
  const as = { kind: "Table", apiVersion: "meta.k8s.io/v1" };
  const table = { ...as, metadata, rows: items.map((item) => ({ cells: [1], object: typed(item) })) };

  test.for([
    ["JSON", { encoding: "json" }, (value) => `${JSON.stringify(value)}\n`],
    ["indented JSON", { encoding: "json", isPretty: true }, (value) => `${JSON.stringify(value, null, 2)}\n`],
    ["YAML", { encoding: "yaml" }, stringifyYaml],
  ])("in %s", async ([, representation, stringify]) => {
    expect(await textOf({ ...list, items: items.map(typed) }, representation)).toBe(stringify(list));
    expect(await textOf(table, { ...representation, as })).toBe(stringify(table));
  });
});

test.for([
  [1, 10],
  [300, 2_000],
  [20, 1_000_000],
])("%i items of %i bytes give the protobuf of the whole", async ([count, length]) => {
  const items = Array.from({ length: count }, (_, index) =>
    typed({ ...configMap(index), data: { a: `${index}`.padEnd(length) } }),
  );
  const list = { kind: "ConfigMapList", apiVersion: "v1", metadata: { ...metadata, continue: "next" }, items };
  const { body } = await encode(200, list, { encoding: "protobuf" });
  expect(Buffer.isBuffer(body)).toBe(count === 1);
  const whole = encodeProtobuf(list, protobufSchemaOf("v1", "ConfigMapList"));
  expect(Buffer.concat(Buffer.isBuffer(body) ? [body] : [...body]).equals(whole)).toBe(true);
});
