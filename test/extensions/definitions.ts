import { customResourceDefinitions } from "../../src/model/generated/resources.ts";
import { array, definition, faultsOf, integer, keyedBy, object, open, rules, string, version } from "./support.ts";

const embedded = { "x-kubernetes-embedded-resource": true };
const intOrString = { "x-kubernetes-int-or-string": true };
const set = { "x-kubernetes-list-type": "set" };
const plain = object({ spec: object({ a: string, o: object({}) }) });

const fieldSchemas = {
  "no type": {},
  "unknown type": { type: "text" },
  "null type": { type: "null" },
  "array without items": { type: "array" },
  tuple: array([string]),
  reference: { $ref: "#/a" },
  "pattern properties": object({}, { patternProperties: { a: string } }),
  "unique items": array(string, { uniqueItems: true }),
  "properties and values": object({ a: string }, { additionalProperties: string }),
  "closed object": object({ a: string }, { additionalProperties: false }),
  "open object": object({ a: string }, { additionalProperties: true }),
  "preserve false": { type: "object", "x-kubernetes-preserve-unknown-fields": false },
  "bad pattern": { ...string, pattern: "(?=a)" },
  "typed junctor": { ...string, anyOf: [{ ...string, description: "d" }], not: { default: "a", nullable: true } },
  "rule in a junctor": { ...string, allOf: [rules("true")] },
  "undeclared in a junctor": object({}, { oneOf: [{ properties: { a: { minLength: 1 } } }] }),
  "int-or-string spelled out": { ...intOrString, anyOf: [integer, string] },
  "int-or-string preserved": { ...intOrString, ...open },
  "empty embedded": { type: "object", ...embedded },
  "embedded string": { ...string, ...embedded, ...open },
  "embedded with numeric kind": object({ kind: integer }, embedded),
  "default of another type": { ...string, default: 1 },
  "default out of range": { ...integer, minimum: 2, default: 1 },
  "default with unknown field": object({ a: string }, { default: { b: 1 } }),
  "default lacks a required default": object({ a: { ...string, default: "a" } }, { required: ["a"], default: {} }),
  "default breaks a rule": { ...integer, default: 1, ...rules({ rule: "self > 1", message: "«too low»" }) },
  "list type on a string": { ...string, ...set },
  "unknown list type": array(string, { "x-kubernetes-list-type": "bag" }),
  "set of objects": array(object({ a: string }), set),
  "set of nullables": array({ ...string, nullable: true }, set),
  "map without keys": array(object({ a: string }), { "x-kubernetes-list-type": "map" }),
  "keys without map": array(object({ a: string }), { "x-kubernetes-list-map-keys": ["a"] }),
  "optional key": array(object({ a: string }), keyedBy("a")),
  "unknown and compound keys": array(object({ a: object({}) }, { required: ["a"] }), keyedBy("a", "b")),
  "map of strings": array(string, keyedBy("a")),
  "map type": { ...string, "x-kubernetes-map-type": "other" },
  "blank rule": { ...string, ...rules(" ") },
  "rule with lines": { ...string, ...rules("true &&\ntrue") },
  "rule with odd fields": object(
    { a: string },
    rules({ rule: "true", message: "a\nb", reason: "No", fieldPath: ".b" }),
  ),
  "rule that is no bool": { ...string, ...rules("self", "self.a") },
  "message that is no string": { ...string, ...rules({ rule: "true", messageExpression: "1" }) },
  "rule without a type": { ...open, ...rules("true") },
  "transition in a plain list": array({ ...integer, ...rules("self == oldSelf") }, { maxItems: 3 }),
  "needless optionalOldSelf": { ...string, ...rules({ rule: "true", optionalOldSelf: true }) },
  "loop over any number of items": array(integer, rules("self.all(n, n > 0)")),
  "pairs of any number of items": array(integer, rules("self.all(a, self.exists(b, a == b))")),
  "pairs of 1,000 items": array(integer, { maxItems: 1_000, ...rules("self.all(a, self.exists(b, a == b))") }),
  "pairs of 1,500 items": array(integer, { maxItems: 1_500, ...rules("self.all(a, self.exists(b, a == b))") }),
  "pattern on any string": { ...string, ...rules("self.matches('^[a-z]+$')") },
  "pattern on any number of strings": array({ ...string, ...rules("self.matches('^[a-z]+$')") }),
  "pattern on a few short strings": array(
    { ...string, maxLength: 99, ...rules("self.matches('a')") },
    { maxItems: 99 },
  ),
  "search in a map's values": {
    type: "object",
    additionalProperties: string,
    ...rules("self.all(k, self[k].contains('a'))"),
  },
  "pattern on a map's keys": { type: "object", additionalProperties: string, ...rules("self.all(k, k.matches('a'))") },
  "presence in any number of objects": array(object({ a: string, b: string }, rules("has(self.a) != has(self.b)"))),
  "two strings in any number of objects": array(object({ a: string, b: string }, rules("self.a != self.b"))),
  "unknown format": { ...string, format: "colour" },
  "integer formats": object({ a: { ...integer, format: "int32" }, b: { ...integer, format: "uint8" } }),
};

const rootSchemas = {
  "string root": string,
  "open root": open,
  "nullable root": object({}, { nullable: true }),
  "map root": { type: "object", additionalProperties: string },
  "labels in metadata": object({ metadata: object({ labels: object({}) }) }),
  "name in metadata": object({ metadata: object({ name: { ...string, maxLength: 5 } }) }),
  "default name": object({ metadata: object({ name: { ...string, default: "a" } }) }),
  "undeclared at the root": object({}, { anyOf: [{ properties: { a: { minLength: 1 } } }] }),
  "root rule on name": object({}, rules("self.metadata.name != self.kind")),
  "root rule on labels": object({}, rules("has(self.metadata.labels)")),
};

const one = (rest, schema = plain) => definition("Draft", [version("v1", schema, rest)]);
const withSpec = (rest) => definition("Draft", [version("v1", plain)], rest);
const webhook = (clientConfig, conversionReviewVersions = ["v1"]) =>
  withSpec({ conversion: { strategy: "Webhook", webhook: { clientConfig, conversionReviewVersions } } });
const guarded = (note) => {
  const draft = withSpec({ group: "a-recorded.k8s.io" });
  return { ...draft, metadata: { ...draft.metadata, annotations: { "api-approved.kubernetes.io": note } } };
};

const selectable = { selectableFields: [{ jsonPath: ".spec.a" }] };

const drafts = {
  empty: { metadata: { name: "a" }, spec: {} },
  "wrong name": { ...withSpec({}), metadata: { name: "a.b.c" } },
  "group without a dot": withSpec({ group: "a-recorded" }),
  scope: withSpec({ scope: "Global" }),
  names: withSpec({ names: { singular: "A", listKind: "Draft", shortNames: ["a_b"], categories: ["1"] } }),
  "no schema": one({ schema: undefined }),
  "no storage": one({ storage: false }),
  "version name": one({ name: "V1" }),
  twins: definition("Draft", [version("v1", plain), version("v1", plain)]),
  "second version": definition("Draft", [version("v1", plain), version("v2", object({ a: {} }))]),
  "stray warning": one({ deprecationWarning: "old" }),
  "junctor with status": one({ subresources: { status: {} } }, object({}, { anyOf: [{ required: ["a"] }] })),
  scale: one({ subresources: { scale: { specReplicasPath: ".status.a", labelSelectorPath: "a" } } }),
  columns: one({ additionalPrinterColumns: [{ type: "text", format: "odd", jsonPath: "a" }, { name: "b" }] }),
  selectable: one({
    selectableFields: [".spec.a", ".spec.a", ".spec.o", ".spec.z", ""].map((jsonPath) => ({ jsonPath })),
  }),
  "selectable in one of two like versions": definition("Draft", [
    version("v1", plain, selectable),
    version("v2", plain),
  ]),
  "selectable in two unlike versions": definition("Draft", [
    version("v1", plain, selectable),
    version("v2", { ...plain, description: "d" }, selectable),
  ]),
  preserving: withSpec({ preserveUnknownFields: true }),
  strategy: withSpec({ conversion: { strategy: "Magic", webhook: { conversionReviewVersions: ["v1"] } } }),
  "no webhook": withSpec({ conversion: { strategy: "Webhook" } }),
  "webhook url": webhook({ url: "http://u@127.0.0.1/a?b#c" }, ["v2", "v2"]),
  "webhook service": webhook({ service: { name: "a", port: 0, path: "a//B" } }),
  unapproved: guarded(undefined),
  "oddly approved": guarded("yes"),
  "openly unapproved": guarded("unapproved, a test"),
};

export async function ask({ client, note }) {
  const all = [
    ...Object.entries(fieldSchemas).map(([name, field]) => [name, one({}, object({ field }))]),
    ...Object.entries(rootSchemas).map(([name, schema]) => [name, one({}, schema)]),
    ...Object.entries(drafts),
  ];
  for (const [name, draft] of all) {
    const warnings = [];
    const options = { dryRun: true, onWarning: (warning) => warnings.push(warning) };
    note(name, await client.create(customResourceDefinitions, draft, options).then(() => ({ warnings }), faultsOf));
  }
}
