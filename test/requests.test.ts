// Sends raw HTTP requests, and compares the whole answers with upstream's. To record those again, from a
// reference with --node-auth:
//   RECORD_KUBECONFIG=path/to/reference/kubeconfig npx vitest run test/requests.test.ts
import { readFile, writeFile } from "node:fs/promises";
import { expect, test } from "vitest";
import { askAll } from "./requests/session.ts";
import { startServed } from "./support/served.ts";

const kubeconfig = process.env.RECORD_KUBECONFIG;

/** Malformed input, which both refuse with the same code and reason, but explain in their own words. */
const wordedDifferently = [
  /^create (another (kind|group)|the body (|\[\]|\{))$/,
  /^(strategic |patch as JSON|update scale: deployment|a table with x)$/,
  /^apply (nothing|a list) to /,
  /^list (continue=x|labelSelector=(n<x|n\+in\+1|a\/b\/c))$/,
  /^(create with no type|delete a namespace with a wrong uid)$/,
  /^(YAML with |impersonate only |delete with [[{]|delete {"kind":"Pod")/,
  / as text\/html$/,
  /^(list|none) as .*=PartialObjectMetadata;|^one as .*=PartialObjectMetadataList;/,
];

const NO_LISTS = [406, /a watch sends no lists$/];

/** Wherry's own code and message where it differs from upstream. See "Known differences" in docs/compatibility.md. */
const knownDifferences = new Map([
  ["a node creates a mirror pod", [403, /cannot create mirror pods/]],
  ["create the body null", [400, /the body is not an object$/]],
  ["apply scale: uid", [409, /Precondition failed: UID in precondition: x/]],
  ['strategic {"kind":"Secret"}', [422, /^Invalid$/]],
  ["watch as application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1", NO_LISTS],
  ["watch as application/vnd.kubernetes.protobuf;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1", NO_LISTS],
]);

/** The most telling text of an answer: a Status's message, reason or outcome, or else the kind of the object. */
const gistOf = ({ body }) => (body.kind === "Status" ? (body.message ?? body.reason ?? body.status) : body.kind);

function comparable(title, answer) {
  // Only Wherry names an object that is too large.
  if (title.startsWith("size: ")) return { ...answer, body: { ...answer.body, details: undefined } };
  if (!wordedDifferently.some((pattern) => pattern.test(title))) return answer;
  if (answer.code < 300 && title.startsWith("YAML with")) return answer;
  return { code: answer.code, reason: answer.body?.reason, warnings: answer.warnings?.length };
}

test.for(["writes", "ownership", "reads", "access", "admission", "custom", "nodes", "size", "strictness"])(
  "%s: upstream's answers",
  async (name) => {
    const { topics } = await import(`./requests/${name}.ts`);
    const file = new URL(`requests/${name}.recorded.json`, import.meta.url);
    if (kubeconfig) {
      const answers = Object.entries(await askAll(await readFile(kubeconfig, "utf8"), topics)).sort();
      const lines = answers.map((entry) => entry.map((part) => JSON.stringify(part)).join(": "));
      return writeFile(file, `{\n${lines.join(",\n")}\n}\n`);
    }
    const recorded = JSON.parse(await readFile(file, "utf8"));
    const answers = await askAll((await startServed({ nodes: 0 })).kubeconfig, topics, 0);
    expect(Object.keys(answers).sort()).toEqual(Object.keys(recorded).sort());
    for (const [title, answer] of Object.entries(answers)) {
      const [code, gist] = knownDifferences.get(title) ?? [];
      if (!code) {
        expect.soft(comparable(title, answer), title).toEqual(comparable(title, recorded[title]));
        continue;
      }
      expect.soft([answer.code, gistOf(answer)], title).toEqual([code, expect.stringMatching(gist)]);
      expect.soft(answer, `${title} no longer differs`).not.toEqual(recorded[title]);
    }
  },
);
