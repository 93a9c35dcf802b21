// Reads `.wherry.yaml`, in which a repository accepts findings.

import { readSource } from "../../manifests/documents.ts";
import { ManifestError, readText } from "../../manifests/index.ts";
import type { Path } from "../../model/schema/decode-error.ts";
import { isJsonArray, isJsonObject } from "../../model/values/json.ts";
import { valueAt } from "../../model/values/paths.ts";
import type { Acceptance } from "../findings/accepted.ts";
import { severities } from "../report/report.ts";
import { listed } from "../report/wording.ts";

export const CONFIGURATION_FILE = ".wherry.yaml";

const fields = ["code", "reason", "kind", "namespace", "name", "environment", "file"];

export async function readAcceptances(file: string): Promise<Acceptance[]> {
  const { documents, faults } = readSource((await readText(file)).replace(/\r(?!\n)/g, "\n"));
  const [document] = documents;
  if (faults[0]) throw new ManifestError(file, faults[0].line, faults[0].problem);
  if (!document) return [];
  const refuse = (path: Path, problem: string) => new ManifestError(file, document.lineOf(path), problem);
  const { value } = document;
  const stray = isJsonObject(value) ? Object.keys(value).find((key) => key !== "accept") : "";
  if (stray !== undefined || documents.length > 1) throw refuse([stray ?? ""], "the file has one field, accept");
  const list = valueAt(value, ["accept"]) ?? [];
  if (!isJsonArray(list)) throw refuse(["accept"], "accept must be a list");
  return list.map((item, index) => {
    const at = (...path: Path) => ["accept", index, ...path];
    const entries = Object.entries(isJsonObject(item) ? item : {});
    for (const [key, text] of entries) {
      if (!fields.includes(key)) throw refuse(at(key), `there is no field ${key}; the fields are ${listed(fields)}`);
      if (typeof text !== "string" || text.trim() === "") throw refuse(at(key), `${key} must be text`);
    }
    const { code, reason, ...selectors } = Object.fromEntries(entries) as Record<string, string>;
    if (!code || !reason) throw refuse(at(), "an accepted finding needs a code and a reason");
    if (!Object.hasOwn(severities, code)) throw refuse(at("code"), `there is no finding with the code ${code}`);
    return { ...selectors, code: code as Acceptance["code"], reason };
  });
}
