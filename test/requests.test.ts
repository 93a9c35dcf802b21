// Sends raw HTTP requests, and compares the whole answers with upstream's. To record those again, from a
// reference with --node-auth:
//   KUBE_VERSION=1.NN RECORD_KUBECONFIG=path/to/reference/kubeconfig npx vitest run test/requests.test.ts
import { readFile } from "node:fs/promises";
import { expect, test } from "vitest";
import { existsIn } from "../src/model/release/versioned.ts";
import { askAll } from "./requests/session.ts";
import { readRecording, withReleases, writeRecording } from "./support/recordings.ts";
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
  /resourceslices by spec\.pool\.name$/,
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
  [
    `a node: PATCH /api/v1/nodes/NS-own ${JSON.stringify({ metadata: { ownerReferences: [{ apiVersion: "v1", kind: "Node", name: "a", uid: "a" }] } })}`,
    [403, /modify ownerReferences$/, { until: 32 }],
  ],
]);

/** The most telling text of an answer: a Status's message, reason or outcome, or else the kind of the object. */
const gistOf = ({ body }) => (body.kind === "Status" ? (body.message ?? body.reason ?? body.status) : body.kind);

function comparable(title, answer) {
  // Upstream walks a schema's properties in no fixed order.
  if (title === "formats") return { ...answer, warnings: answer.warnings?.toSorted() };
  // Only Wherry names an object that is too large.
  if (title.startsWith("size: ")) return { ...answer, body: { ...answer.body, details: undefined } };
  if (!wordedDifferently.some((pattern) => pattern.test(title))) return answer;
  if (answer.code < 300 && title.startsWith("YAML with")) return answer;
  return { code: answer.code, reason: answer.body?.reason, warnings: answer.warnings?.length };
}

const names = [
  "writes",
  "ownership",
  "reads",
  "access",
  "admission",
  "custom",
  "nodes",
  "size",
  "strictness",
  "delegation",
  "changes",
];

test.for(withReleases(names, ["access", "delegation", "changes"]))("%s: the answers of 1.%i", async ([name, minor]) => {
  const { topics } = await import(`./requests/${name}.ts`);
  if (kubeconfig) {
    const answers = await askAll(await readFile(kubeconfig, "utf8"), topics, 500, { minor });
    return writeRecording(`requests/${name}`, minor, Object.fromEntries(Object.entries(answers).sort()));
  }
  const recorded = readRecording(`requests/${name}`, minor);
  const answers = await askAll((await startServed({ nodes: 0, releaseChoice: { minor } })).kubeconfig, topics, 0, {
    minor,
  });
  expect(Object.keys(answers).sort()).toEqual(Object.keys(recorded).sort());
  for (const [title, answer] of Object.entries(answers)) {
    const [code, gist, releases = {}] = knownDifferences.get(title) ?? [];
    if (!code || !existsIn(releases, minor)) {
      expect.soft(comparable(title, answer), title).toEqual(comparable(title, recorded[title]));
      continue;
    }
    expect.soft([answer.code, gistOf(answer)], title).toEqual([code, expect.stringMatching(gist)]);
    expect.soft(answer, `${title} no longer differs`).not.toEqual(recorded[title]);
  }
});
