// Builds each kustomization that the edits reach, before and after them, since a patch may name a field that has moved.

import { execFile } from "node:child_process";
import { existsSync, readFileSync, statSync } from "node:fs";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join, parse, relative, resolve } from "node:path";
import { promisify } from "node:util";
import { formatPath } from "../model/schema/decode-error.ts";
import { isJsonArray, isJsonObject, type Json, type JsonObject } from "../model/values/json.ts";
import { startsWith, valueAt } from "../model/values/paths.ts";
import { decodeText } from "../wire/text.ts";
import type { MigrationOptions } from "./document.ts";
import { kustomizationNames } from "./kustomize.ts";
import { deviationOf, firstValueIn, inScratchFolder, objectsIn, RENDER_LIMITS, titleOf } from "./rendered.ts";
import { type FileResult, isChanged, type MigrationFinding } from "./report.ts";
import { withoutQuotedText } from "./secrets.ts";

/** The lists, besides those of resources and patches, whose entries may be URLs. */
const otherSourceLists = [
  "patchesStrategicMerge",
  "transformers",
  "generators",
  "validators",
  "configurations",
  "crds",
];

interface Inputs {
  /** The kustomization itself, and every local file that it reads. */
  readonly files: Set<string>;
  /** Whether it has a base, a resource or a chart that would have to be downloaded. */
  needsNetwork: boolean;
}

function textsIn(value: Json | undefined): string[] {
  if (isJsonArray(value)) return value.flatMap(textsIn);
  if (isJsonObject(value)) return Object.values(value).flatMap(textsIn);
  return typeof value === "string" && /^[^\n\0]{1,255}$/.test(value) ? [value] : [];
}

function listAt(value: Json | undefined, key: string): readonly Json[] {
  const list = valueAt(value, [key]);
  return isJsonArray(list) ? list : [];
}

const isFile = (path: string) => existsSync(path) && statSync(path).isFile();

/** Any text that names a file counts as an input, so that no field of kustomize's is missed. */
function inputsOf(path: string, inputs: Inputs = { files: new Set(), needsNetwork: false }): Inputs {
  inputs.files.add(path);
  const value = firstValueIn(decodeText(readFileSync(path)));
  const pathOf = (text: string) => resolve(dirname(path), text);
  const included = ["resources", "bases", "components"].flatMap((key) => textsIn(valueAt(value, [key])));
  const patchFiles = ["patches", "patchesJson6902"].flatMap((key) =>
    listAt(value, key).map((each) => valueAt(each, ["path"])),
  );
  const others = [...patchFiles, ...otherSourceLists.map((key) => valueAt(value, [key]))].flatMap(textsIn);
  inputs.needsNetwork ||=
    included.some((text) => !existsSync(pathOf(text))) ||
    others.some((text) => /^(\w+:\/\/|git@|github\.com\/)/.test(text)) ||
    listAt(value, "helmCharts").length > 0;
  for (const text of [...included, ...others]) {
    const nested = kustomizationNames.map((name) => join(pathOf(text), name)).find(isFile);
    if (nested && !inputs.files.has(nested)) inputsOf(nested, inputs);
  }
  // A generator's file may be written as KEY=PATH.
  for (const file of textsIn(value).map((text) => pathOf(text.replace(/^[^=]*=/, ""))))
    if (isFile(file)) inputs.files.add(file);
  return inputs;
}

type Build = { readonly objects: JsonObject[] } | { readonly problem: string; readonly isKubectlMissing: boolean };

/** Builds a copy of a kustomization's inputs, with `edits` in place of those files. */
function build(path: string, { files }: Inputs, edits: ReadonlyMap<string, Buffer>): Promise<Build> {
  return inScratchFolder(async (scratch) => {
    const copyOf = (file: string) => join(scratch, relative(parse(file).root, file));
    for (const file of files) {
      await mkdir(dirname(copyOf(file)), { recursive: true });
      await writeFile(copyOf(file), edits.get(file) ?? (await readFile(file)));
    }
    const args = ["kustomize", "--load-restrictor=LoadRestrictionsNone", dirname(copyOf(path))];
    return promisify(execFile)("kubectl", args, RENDER_LIMITS).then(
      ({ stdout }) => ({ objects: objectsIn(stdout) }),
      ({ code, stderr, message }) => {
        const [, complaint = message] = /^error: (.*)/im.exec(stderr ?? "") ?? [];
        return { problem: complaint.replaceAll(scratch, ""), isKubectlMissing: code === "ENOENT" };
      },
    );
  });
}

async function findDeviation(before: readonly JsonObject[], after: readonly JsonObject[], settings: MigrationOptions) {
  const keyOf = (object: JsonObject) => `${titleOf(object)} ${valueAt(object, ["metadata", "namespace"])}`;
  const built = new Map(after.map((object) => [keyOf(object), object]));
  if (after.length !== before.length) return "builds other objects than before";
  for (const old of before) {
    const actual = built.get(keyOf(old));
    if (!actual) return `no longer builds ${titleOf(old)}`;
    const { fault, paths } = await deviationOf(old, actual, settings);
    if (fault) return `builds a ${titleOf(old)} that the API refuses (${fault})`;
    // The selector is derived from the base alone, while an overlay may add to the pod's labels.
    const path = paths.find((each) => !startsWith(each, ["spec", "selector"]));
    if (path) return `builds ${formatPath(path)} of ${titleOf(old)} wrongly`;
  }
  return undefined;
}

function unchecked(why: string): MigrationFinding {
  return { line: undefined, level: "warning", rule: "kustomization", message: `it was not built, because ${why}` };
}

async function findingFor(
  path: string,
  inputs: Inputs,
  edits: ReadonlyMap<string, Buffer>,
  settings: MigrationOptions,
) {
  if (inputs.needsNetwork) return unchecked("it needs a chart, or something that is not in these folders");
  const before = await build(path, inputs, new Map());
  // A component, or a kustomization that was broken already, does not build by itself.
  if ("problem" in before) return before.isKubectlMissing ? unchecked("kubectl is not on the PATH") : undefined;
  const after = await build(path, inputs, edits);
  const problem =
    "problem" in after
      ? `no longer builds (${withoutQuotedText(after.problem)})`
      : await findDeviation(before.objects, after.objects, settings);
  const message = `once the files are migrated, it ${problem}: rewrite the patch or replacement that names the old field or version`;
  return problem ? ({ line: undefined, level: "error", rule: "kustomization", message } as const) : undefined;
}

/** Gives a finding for each kustomization that the edits break, unless one of its files has said so already. */
export async function checkKustomizations(
  paths: readonly string[],
  results: readonly FileResult[],
  settings: MigrationOptions,
): Promise<Map<string, MigrationFinding>> {
  const edits = new Map(results.filter(isChanged).map(({ path, after }) => [path, after]));
  const namesOldField = ({ level, rule }: MigrationFinding) => level === "error" && rule === "outdated-field";
  const reported = new Set(results.filter(({ findings }) => findings.some(namesOldField)).map(({ path }) => path));
  const findings = new Map<string, MigrationFinding>();
  const all = edits.size > 0 ? paths.map((path) => ({ path, inputs: inputsOf(path) })) : [];
  // A base has fewer inputs than its overlays, and so is judged before them.
  for (const { path, inputs } of all.sort((a, b) => a.inputs.files.size - b.inputs.files.size)) {
    const files = [...inputs.files];
    if (!files.some((file) => edits.has(file)) || files.some((file) => reported.has(file))) continue;
    const finding = await findingFor(path, inputs, edits, settings);
    if (finding) findings.set(path, finding);
    if (finding?.level === "error") reported.add(path);
  }
  return findings;
}
