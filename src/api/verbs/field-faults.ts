// The unknown and repeated fields of a request, in the order in which upstream's decoders report them.
import { badRequest, type StatusError } from "../../model/meta/errors.ts";
import { formatPath, type Path } from "../../model/schema/decode-error.ts";
import { compareText, isJsonArray, isJsonObject } from "../../model/values/json.ts";
import type { Context } from "../context.ts";
import type { ApiRequest } from "../request.ts";

/** Go's JSON decoder stops at this many. The pruning of a custom resource has no limit. */
const DECODER_FAULTS_MAX = 100;
const operationFields = ["op", "path", "from", "value"];

const fault = (type: string, path: Path) => `${type} field ${JSON.stringify(formatPath(path))}`;

/** The order of a document whose keys are sorted, as a patched one is, or one that was converted from YAML. */
function comparePaths(a: Path, b: Path): number {
  const at = a.findIndex((step, index) => step !== b[index]);
  const [ours = "", theirs = ""] = [a[at], b[at]];
  return typeof ours === "number" ? ours - Number(theirs) : compareText(ours, String(theirs));
}

/** A custom resource's own metadata is decoded first, the rest is pruned next, and embedded metadata comes last. */
function compareCustomPaths(a: Path, b: Path): number {
  const stageOf = (path: Path) => (path[0] === "metadata" ? 0 : path.slice(0, -1).includes("metadata") ? 2 : 1);
  return stageOf(a) - stageOf(b) || compareText(formatPath(a), formatPath(b));
}

/** A built-in kind is decoded from the JSON as it was sent, which is not read below an unknown field. */
function inOrderOfText(unknown: readonly Path[], { duplicateFields = [], visitKeys }: ApiRequest): string[] {
  const unknownFields = new Set(unknown.map(formatPath));
  const isRead = (path: Path) => !path.some((_, index) => unknownFields.has(formatPath(path.slice(0, index + 1))));
  const duplicates = duplicateFields.slice(0, DECODER_FAULTS_MAX).filter(isRead);
  const names = new Set(unknown.map((path) => path.at(-1)));
  const repeated = new Set(duplicates.map(formatPath));
  const faults: string[] = [];
  visitKeys?.((path, key, isRepeated) => {
    if (faults.length > DECODER_FAULTS_MAX || !(isRepeated || names.has(key))) return;
    const field = formatPath([...path, key]);
    if (unknownFields.delete(field)) faults.push(fault("unknown", [field]));
    else if (isRepeated && repeated.delete(field)) faults.push(fault("duplicate", [field]));
  });
  return faults;
}

function operationFaults({ patch, duplicateFields = [] }: ApiRequest): string[] {
  const operations = isJsonArray(patch?.body) ? patch.body : [];
  const unknown = operations.flatMap((operation, index) =>
    Object.keys(isJsonObject(operation) ? operation : {})
      .filter((key) => !operationFields.includes(key))
      .map((key) => fault("json patch unknown", [index, key])),
  );
  return [...unknown, ...duplicateFields.map((path) => fault("json patch duplicate", path))];
}

export function fieldFaultsOf(request: ApiRequest, unknown: readonly Path[], isCustom: boolean): string[] {
  const { patch, duplicateFields = [], repeatedKeys, visitKeys } = request;
  if (visitKeys && !isCustom) return inOrderOfText(unknown, request).slice(0, DECODER_FAULTS_MAX);
  const ofBody =
    patch?.type === "json"
      ? operationFaults(request)
      : (repeatedKeys ?? duplicateFields.map((path) => fault("duplicate", path)));
  const sorted = isCustom
    ? unknown.toSorted(compareCustomPaths)
    : unknown.toSorted(comparePaths).slice(0, DECODER_FAULTS_MAX);
  return [...[...new Set(ofBody)].slice(0, DECODER_FAULTS_MAX), ...sorted.map((path) => fault("unknown", path))];
}

/** The refusal under strict validation. Repeated keys of YAML come first, as one fault of several lines. */
export function strictRefusalOf(
  { request: { repeatedKeys, patch }, release }: Context,
  faults: readonly string[],
  fail: (why: string) => StatusError,
): StatusError {
  if (!repeatedKeys) return fail(`strict decoding error: ${faults.join(", ")}`);
  const ofYaml = ["yaml: unmarshal errors:", ...repeatedKeys].join("\n  ");
  const what = release.minor >= 37 ? "patch" : "YAML";
  if (patch) return badRequest(`error strict decoding ${what}: error converting YAML to JSON: ${ofYaml}`);
  return fail(
    `strict decoding error: ${[ofYaml, ...faults.filter((each) => !repeatedKeys.includes(each))].join(", ")}`,
  );
}
