import { expect, test, vi } from "vitest";
import { bytesIn, joinJson } from "./encoded-objects.ts";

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

test("bytes in another format are made once, kept apart from JSON, and stay right as the memory is reused", () => {
  const [format, object] = [{}, { name: "a" }];
  const encode = vi.fn(() => Buffer.from("other"));
  const read = () => Buffer.from(bytesIn(format, object, encode)).toString();
  expect([read(), joinJson((jsonOf) => [jsonOf(object)]).toString(), read()]).toEqual([
    "other",
    '{"name":"a"}',
    "other",
  ]);
  expect(encode).toHaveBeenCalledOnce();
  for (let round = 0; round < 40; round++) {
    bytesIn(format, {}, () => Buffer.alloc(400_000, round));
    expect(read()).toBe("other");
  }
  expect(encode.mock.calls.length).toBeGreaterThan(1);
});
