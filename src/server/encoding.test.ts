import { describe, expect, test } from "vitest";
import { stringifyYaml } from "../wire/yaml.ts";
import { encode } from "./encoding.ts";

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
