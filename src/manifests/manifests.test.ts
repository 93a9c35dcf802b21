import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { ManifestError, parseManifests, readManifests } from "./index.ts";

const object = (name) => ({ apiVersion: "v1", kind: "ConfigMap", metadata: { name } });
const yaml = (name) => `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\n`;
const json = (name) => JSON.stringify(object(name), null, "\t");

test.each([
  ["documents", `${yaml("a")}---\n${yaml("b")}`, [1, 6]],
  ["CRLF and a byte order mark", `\ufeff${yaml("a")}---\n${yaml("b")}`.replaceAll("\n", "\r\n"), [1, 6]],
  ["empty documents and comments", `--- # a\n${yaml("a")}...\n---\n# none\n---\n${yaml("b")}---`, [2, 10]],
  ["JSON objects in a row", `${json("a")}\n\n${json("b")}`, [1, 9]],
  ["JSON, then YAML", `${JSON.stringify(object("a"))}\n---\n${yaml("b")}`, [1, 3]],
  [
    "a List",
    `apiVersion: v1\nkind: List\nitems:\n- &a ${JSON.stringify(object("a"))}\n- <<: *a\n  metadata: {name: b}`,
    [4, 5],
  ],
  [
    "a typed list",
    "apiVersion: v1\nkind: ConfigMapList\nitems:\n- metadata: {\nname: a\n}\n- metadata: {name: b}",
    [4, 7],
  ],
])("reads %s", (_, text, lines) => {
  const manifests = parseManifests(text, "f");
  expect(manifests.map((each) => each.object)).toEqual([object("a"), object("b")]);
  expect(manifests.map((each) => each.line)).toEqual(lines);
});

test.each([
  [`${yaml("a")}---\n${yaml("b")}`, 9, 8],
  [`${json("a")}\n${json("b")}`, 12, 11],
])("finds the line of a field, or of its nearest parent, case %#", (text, nameLine, metadataLine) => {
  const [, { lineOf }] = parseManifests(text, "f");
  expect([lineOf(["metadata", "name"]), lineOf(["metadata", "labels", "a"])]).toEqual([nameLine, metadataLine]);
});

test.each([
  [`${yaml("a")}---\n${yaml("b")}\tlabels: {}`, "f:10: found a tab character that violates indentation"],
  [`${yaml("a")}  name: b`, 'f:5: duplicate key "metadata.name"'],
  ['{\n"kind": "A",\n"kind": "B"}', 'f:3: duplicate key "kind"'],
  ['{\n"kind": "A"\n"a": 1}', "f:3: invalid character '\"' after object key:value pair"],
  [yaml("a").replace("kind", "Kind"), 'f:2: kind is not set: write "kind", not "Kind"'],
  [`${yaml("a")}data:\n  port: 8080`, "f:6: data.port must be a string, not a number: put it in quotes"],
  [
    "apiVersion: a/v1\nkind: A\nmetadata:\n  labels: {a: yes}",
    "f:4: metadata.labels.a must be a string, not a boolean",
  ],
  [yaml("{{ .Release.Name }}"), "f:4: this is an unrendered template"],
  [`{{- if .Values.on }}\n${yaml("a")}{{- end }}`, "f:1: this is an unrendered template"],
  [`${yaml("a")}...\n${yaml("b")}`, "f:6: kubectl ignores what follows"],
  [
    `${yaml("a")}---\n${yaml("b")}`.replaceAll("\n", "\r"),
    "f:5: kubectl does not see a --- whose line ends in CR alone",
  ],
  [yaml("a").replace(": ", ":\u00a0"), "f:1: a no-break space"],
  [`\`\`\`yaml\n${yaml("a")}\`\`\``, "f:1: this is a Markdown code fence"],
  ["- a", "f:1: expected an object"],
  [`${yaml("a")}data: {"\\e": 1}`, "f:5: data.\\x1b must be"],
])("explains fault %#", (text, message) => {
  expect(() => parseManifests(text, "f")).toThrow(message);
  expect(() => parseManifests(text, "f")).toThrow(ManifestError);
});

test("a CR alone ends a line, as it does for kubectl", () => {
  expect(parseManifests(yaml("a").replaceAll("\n", "\r"), "f")[0].object).toEqual(object("a"));
});

function folderWith(files) {
  const folder = mkdtempSync(join(tmpdir(), "manifests-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

test("reads a folder in order, and counts the files that are something else", async () => {
  const folder = folderWith({
    "a café/x y.yml": Buffer.from(`\ufeff${yaml("é")}`, "utf16le"),
    "b.json": Buffer.from(`\ufeff${json("b")}`, "utf16le").swap16(),
    "Chart.yaml": "apiVersion: v2\nname: chart",
    "kustomization.yaml": "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization",
    "package.json": '{"name": "p"}',
    "tsconfig.json": '{"a": 1 // comment\n"b"}',
    "values.yaml": "kind: Deployment",
    "README.md": yaml("no"),
    ".git/c.yaml": yaml("no"),
  });
  const { manifests, skippedFiles } = await readManifests([folder]);
  expect(manifests.map((each) => each.object)).toEqual([object("é"), object("b")]);
  expect(skippedFiles.map((file) => relative(folder, file))).toEqual([
    "Chart.yaml",
    "kustomization.yaml",
    "package.json",
    "tsconfig.json",
    "values.yaml",
  ]);
  await expect(readManifests([join(folder, "values.yaml")])).rejects.toThrow("values.yaml:1: apiVersion is not set");
  await expect(readManifests([join(folder, "absent")])).rejects.toThrow("absent: no such file or folder");
});

test.each([`${yaml("a")}\tx: 1`, yaml("a").replace("kind", "Kind"), '{"apiVersion":"v1","kind":"A",'])(
  "a broken manifest in a folder is not passed over: %j",
  async (text) => {
    await expect(readManifests([folderWith({ "a.yaml": text })])).rejects.toThrow(/a\.yaml:\d: /);
  },
);

test.for(["*hunter2", "|hunter2", "!!int hunter2"])("a Secret's unreadable value is not repeated: %s", (value) => {
  const text = (kind) => `stringData:\n  password: ${value}\nkind: ${kind}\n---\nkind: Secret\n`;
  expect(() => parseManifests(text("Secret"), "a.yaml")).toThrow(
    /^a.yaml:2: this line of a Secret cannot be read[^2]*$/,
  );
  expect(() => parseManifests(text("ConfigMap"), "a.yaml")).toThrow("hunter2");
});
