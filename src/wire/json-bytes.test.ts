import { expect, test } from "vitest";
import { joinJson } from "./json-bytes.ts";

const textOf = (objects) => joinJson((jsonOf) => objects.map(jsonOf)).toString();
const plainTextOf = (objects) => objects.map((object) => JSON.stringify(object)).join("");

test("objects read the same however much was serialised between and beside them", () => {
  const objects = Array.from({ length: 300 }, (_, index) => ({ data: `${index}€😀`.repeat(15_000) }));
  const kept = joinJson((jsonOf) => [jsonOf(objects[0])]);
  for (const [index, object] of objects.entries()) {
    const chosen = [objects[index >> 1], object, objects[0]];
    expect(textOf(chosen) === plainTextOf(chosen), `at ${index}`).toBe(true);
  }
  expect(textOf(objects) === plainTextOf(objects), "all at once").toBe(true);
  expect(kept.toString() === plainTextOf([objects[0]]), "a result from before").toBe(true);
});
