// Finds where a file holds the values of Secrets, so that diffs and messages can leave them out.
import { type Document, isAlias, isMap, isNode, isSeq, parseDocument, visit, type YAMLMap } from "yaml";
import { sectionsOf } from "../manifests/editing/document.ts";

type Span = readonly [start: number, end: number];

/** Matches a template action that is in no string or comment. */
const bareAction = /^[^"'#\n]*\{[{%]/m;

const namesSecretKind = (text: string) => /\bkind["']?\s*:\s*["']?Secret(List)?\b/.test(text);

/** Whether text may hold a Secret's values. It judges by keys alone, so it also suits text that does not parse. */
export const mayHoldSecretValues = (text: string) =>
  /\bsecretGenerator\b/.test(text) || (namesSecretKind(text) && /\b(data|stringData|patch)["']?\s*:/.test(text));

/** Cuts a parser's message where it starts to quote the text, as in `unknown anchor 'hunter2' referenced`. */
export const withoutQuotedText = (problem: string) => problem.replace(/(: | ["'\\!&*@`%](?!quote$)).*/s, "");

const itemsOf = (node: unknown) => (isSeq(node) ? node.items : []);

/** Returns the children of a map that hold Secrets' values. */
function secretChildrenOf(map: YAMLMap): unknown[] {
  const valuesOf = (secret: unknown) =>
    isMap(secret) ? ["data", "stringData", "<<"].map((key) => secret.get(key, true)) : [secret];
  if (map.get("kind") === "Secret") return valuesOf(map);
  if (map.get("kind") === "SecretList") return itemsOf(map.get("items")).flatMap(valuesOf);
  if (map.getIn(["target", "kind"]) === "Secret") return [map.get("patch", true)];
  return [map.get("secretGenerator", true)];
}

function spansIn(document: Document): Span[] {
  const found = new Set<unknown>();
  visit(document, {
    Map(_, map) {
      for (const child of secretChildrenOf(map)) found.add(child);
    },
    // A string can hold a whole Secret, as an inline patch or kubectl's last-applied annotation does.
    Scalar(_, scalar) {
      if (mayHoldSecretValues(String(scalar.value))) found.add(scalar);
    },
  });
  const spans: Span[] = [];
  // The loop also reaches the anchored nodes that it adds to the set.
  for (const node of found) {
    if (!isNode(node) || !node.range) continue;
    spans.push([node.range[0], node.range[2]]);
    visit(node, (_, child) => {
      if (isAlias(child)) found.add(child.resolve(document));
    });
  }
  return spans;
}

/** A template or a broken document has no reliable structure, so all of it counts. */
function spansInSection(text: string): Span[] {
  if (!mayHoldSecretValues(text)) return [];
  const document = parseDocument(text, { schema: "failsafe", uniqueKeys: false });
  return document.errors.length > 0 || bareAction.test(text) ? [[0, text.length]] : spansIn(document);
}

/** Returns, for each line of a file's text, whether it holds part of a Secret's value. */
export function secretLinesOf(text: string): boolean[] {
  const isSecret = new Uint8Array(text.length);
  const plain = sectionsOf(text, false);
  const isTemplate = bareAction.test(text) && plain.some(({ document }) => !document);
  for (const section of isTemplate ? sectionsOf(text, true) : plain) {
    for (const [start, end] of spansInSection(section.text)) {
      const length = section.text.slice(start, end).trimEnd().length;
      isSecret.fill(1, section.start + start, section.start + start + length);
    }
  }
  let offset = 0;
  return text.split("\n").map((line) => {
    const start = offset;
    offset += line.length + 1;
    return isSecret.subarray(start, offset).includes(1);
  });
}
