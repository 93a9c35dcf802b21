import { expect, test } from "vitest";
import { startCluster } from "../../test/support/cluster.ts";
import { applyManifests } from "./apply.ts";
import { parseManifests } from "./index.ts";

const withKey = (kind, field, key) =>
  `apiVersion: v1\nkind: ${kind}\nmetadata:\n  name: a\n${field}:\n  good: a\n  "1": b\n  fine.txt: c\n  ${key}: d\n`;

test.for([
  ["a key with a dot", withKey("ConfigMap", "data", "bad key.txt")],
  ["a key with brackets", withKey("ConfigMap", "data", "a[0]")],
  ["a key of stringData", withKey("Secret", "stringData", "bad key.txt")],
  ["an unknown field with a dot", `${withKey("ConfigMap", "data", "a").replace("  a: d\n", "")}da.ta: 1\n`],
])("%s is reported on its own line", async ([, text]) => {
  const { client } = await startCluster();
  const [result] = await applyManifests(client, parseManifests(text, "a.yaml"));
  expect(result.line).toBe(9);
});
