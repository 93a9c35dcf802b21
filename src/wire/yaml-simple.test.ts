import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { isMap, isScalar, parseDocument } from "yaml";
import { readSimpleYaml } from "./yaml-simple.ts";

const corpusFolder = "../shared/corpus";

/** All that the readers and the editor take from a node. */
function shapeOf(node) {
  if (isScalar(node))
    return node.source === "" && node.type === "PLAIN" ? null : [node.type, node.source, ...node.range.slice(0, 2)];
  const items = node.items.map((item) => (isMap(node) ? [shapeOf(item.key), shapeOf(item.value)] : shapeOf(item)));
  return { isMap: isMap(node), range: node.range.slice(0, node.flow ? 2 : 1), items };
}

/** Whether the quick reader took the text. */
function agrees(text) {
  const root = readSimpleYaml(text);
  if (!root) return false;
  const { contents, errors } = parseDocument(text, { schema: "failsafe", uniqueKeys: false });
  expect(errors, text).toEqual([]);
  expect(shapeOf(root), text).toEqual(shapeOf(contents));
  return true;
}

const sample = `# top
a: b c:d # note
"e": 'it''s'
list:
- x: [1, "two", {k: v}]
  y: {}
-   - -n
text: |
  one

   two
empty:
last:
  - |-
    z
  - http://x/#y
`;

test("whatever the quick reader takes, the package reads in the same way", () => {
  expect([sample, sample.replaceAll("\n", "\r\n")].map(agrees)).toEqual([true, true]);
  const piece = fc.constantFrom(
    ..." \n:-#|'\"[]{},&*?x\u00a0",
    "",
    "  ",
    ": ",
    "- ",
    " #",
    "\n  ",
    "\r\n",
    "k:\n",
    "|\n",
  );
  const change = fc.tuple(fc.nat(sample.length), fc.nat(3), piece);
  let taken = 0;
  const property = fc.property(fc.array(change, { minLength: 1, maxLength: 3 }), (changes) => {
    const text = changes.reduce((each, [at, count, put]) => each.slice(0, at) + put + each.slice(at + count), sample);
    if (agrees(text)) taken++;
  });
  fc.assert(property, { numRuns: 3000, seed: 1 });
  expect(taken).toBeGreaterThan(100);
});

test.skipIf(!existsSync(corpusFolder))("it takes most of the corpus, and agrees there too", () => {
  const folder = join(corpusFolder, "legacy");
  const texts = readdirSync(folder, { recursive: true })
    .filter((name) => /\.ya?ml$/.test(name))
    .flatMap((name) => readFileSync(join(folder, name), "utf8").split(/^---.*$/m));
  expect(texts.filter(agrees).length / texts.length).toBeGreaterThan(0.8);
});
