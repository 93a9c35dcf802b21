import { expect, test } from "vitest";
import { Release } from "../release/release.ts";
import { stringifyJson } from "../values/json.ts";
import { canonicalize, withDefaults } from "./canonical.ts";
import { formatPath } from "./decode-error.ts";
import { structSchema } from "./schema.ts";

const podSpec = (value, options) => canonicalize(value, structSchema("PodSpec"), options);
const containers = [{ name: "a", resources: {} }];

test("drops the zero values that upstream drops, and keeps those that it keeps", () => {
  const spec = podSpec({
    hostNetwork: false,
    automountServiceAccountToken: false,
    nodeName: "",
    priority: 0,
    volumes: [],
    containers: [{}],
  });
  expect(stringifyJson(spec)).toBe(
    '{"containers":[{"name":"","resources":{}}],"automountServiceAccountToken":false,"priority":0}',
  );
  expect(podSpec({ containers: [] })).toEqual({ containers: null });
});

test("sorts map keys, and takes __proto__ for one of them", () => {
  const { nodeSelector } = podSpec(JSON.parse('{"nodeSelector":{"z":"1","__proto__":"2","a":null}}'));
  expect(stringifyJson(nodeSelector)).toBe('{"__proto__":"2","a":"","z":"1"}');
});

test("keeps a 64-bit integer exact", () => {
  expect(stringifyJson(podSpec({ activeDeadlineSeconds: 2n ** 63n - 1n }))).toContain("9223372036854775807");
  expect(() => podSpec({ activeDeadlineSeconds: 2n ** 63n })).toThrow("cannot unmarshal number 9223372036854775808");
});

test("gives back what is canonical already, and shares what is equal with the previous version", () => {
  const previous = podSpec({ containers, nodeSelector: { a: "1" } });
  expect(podSpec(previous)).toBe(previous);
  expect(podSpec(structuredClone(previous), { previous })).toBe(previous);
  const next = podSpec({ ...structuredClone(previous), hostname: "h" }, { previous });
  expect(next).not.toBe(previous);
  expect(next.containers).toBe(previous.containers);
});

test("applies defaults wherever their struct appears, and still shares the result", () => {
  const defaults = { Container: (container) => withDefaults(container, { imagePullPolicy: "Always" }) };
  const defaulting = { release: new Release(), defaults };
  const previous = podSpec({ containers, initContainers: containers }, { defaulting });
  expect(previous.initContainers).toEqual([{ name: "a", resources: {}, imagePullPolicy: "Always" }]);
  expect(podSpec({ containers, initContainers: containers }, { defaulting, previous })).toBe(previous);
});

test("names unknown fields and drops them", () => {
  const paths = [];
  const spec = podSpec(
    { Hostname: "h", containers: [{ name: "a", constructor: 1 }] },
    { onUnknownField: (path) => paths.push(formatPath(path)) },
  );
  expect(paths).toEqual(["Hostname", "containers[0].constructor"]);
  expect(spec).toEqual({ containers });
});

test.each([
  [{ priority: "1" }, "cannot unmarshal string into Go struct field PodSpec.priority of type int32"],
  [{ priority: 2 ** 31 }, "cannot unmarshal number 2147483648"],
  [{ containers: {} }, "cannot unmarshal object"],
  [
    { containers: [{ env: [{ value: true }] }] },
    "cannot unmarshal bool into Go struct field EnvVar.containers.env.value of type string",
  ],
])("refuses %j", (value, message) => {
  expect(() => podSpec(value)).toThrow(message);
});

test("moves times to UTC, and refuses a day that does not exist", () => {
  const metadata = (creationTimestamp) => canonicalize({ creationTimestamp }, structSchema("ObjectMeta"));
  expect(metadata("2030-01-01T02:00:00.5+02:00")).toEqual({ creationTimestamp: "2030-01-01T00:00:00Z" });
  expect(metadata("0001-01-01T00:00:00Z")).toEqual({});
  expect(() => metadata("2030-02-30T00:00:00Z")).toThrow("parsing time");
});
