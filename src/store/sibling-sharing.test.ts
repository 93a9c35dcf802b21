import { expect, test } from "vitest";
import { SiblingSharing } from "./sibling-sharing.ts";

const metadata = { ownerReferences: [{ uid: "owner", controller: true }] };
const textOf = (spec) => `{"kind":"Pod","metadata":${JSON.stringify(metadata)},"spec":${spec}}`;

test("siblings share what is equal, also inside a part that differs", () => {
  const siblings = new SiblingSharing();
  const [a, b] = [1, 2].map((port) => siblings.share(JSON.parse(textOf(`[{"env":[{"name":"A"}],"port":${port}}]`))));
  expect(b.spec[0].env).toBe(a.spec[0].env);
  expect([a.spec[0].port, b.spec[0].port]).toEqual([1, 2]);
});

test("sharing changes no object's text, whichever sibling came before", () => {
  const specs = [
    "{}",
    "[]",
    "null",
    '""',
    "[1]",
    '{"0":1}',
    '{"a":1}',
    '{"a":1,"b":2}',
    '{"b":2,"a":1}',
    '{"__proto__":{"a":1}}',
    '{"__proto__":{}}',
    '{"length":0}',
  ];
  for (const first of specs) {
    for (const second of specs) {
      const siblings = new SiblingSharing();
      const texts = [first, second].map(textOf);
      const objects = texts.map((text) => siblings.share(JSON.parse(text)));
      expect(objects.map((object) => JSON.stringify(object))).toEqual(texts);
    }
  }
});
