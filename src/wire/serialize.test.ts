import fc from "fast-check";
import { expect, test } from "vitest";
import { stringifyJson } from "../model/values/json.ts";
import { serialize } from "./serialize.ts";

test("an object that is written from its parts reads exactly as one written whole", () => {
  const text = fc.oneof(fc.string(), fc.constantFrom("managedFields", '"managedFields":0', '"fieldsV1":0', "fieldsV1"));
  const json = fc.oneof(fc.jsonValue(), fc.bigInt(), fc.constantFrom({ managedFields: 0 }, { fieldsV1: 0 }, undefined));
  const entry = fc.record({ manager: text, fieldsV1: json, subresource: text }, { requiredKeys: [] });
  const metadata = fc.record(
    { labels: fc.dictionary(text, text), managedFields: fc.array(entry), name: text },
    { requiredKeys: [] },
  );
  const object = fc.record({ 'a "field"': json, metadata, spec: json, status: json }, { requiredKeys: [] });
  fc.assert(
    fc.property(object, (value) => {
      expect(serialize(value)).toBe(stringifyJson(value));
    }),
    { seed: 1, numRuns: 500 },
  );
});
