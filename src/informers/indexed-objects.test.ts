import { expect, test } from "vitest";
import { IndexedObjects } from "./indexed-objects.ts";
import { byNamespace } from "./indexes.ts";

test("a description is made again only when its object or its basis has changed", () => {
  const objects = new IndexedObjects();
  const put = (name, value) => objects.set({ metadata: { namespace: "a", name }, value });
  const described = [];
  const multiplied = (factor) =>
    objects.describe(byNamespace, "a", [factor], ({ metadata, value }) => {
      described.push(metadata.name);
      return factor * value;
    });
  put("one", 1);
  put("two", 2);
  expect([multiplied(10), multiplied(10), described.splice(0)]).toEqual([
    [10, 20],
    [10, 20],
    ["one", "two"],
  ]);
  put("one", 3);
  expect([multiplied(10), described.splice(0)]).toEqual([[30, 20], ["one"]]);
  objects.delete("a/one");
  expect([multiplied(2), described]).toEqual([[4], ["two"]]);
});
