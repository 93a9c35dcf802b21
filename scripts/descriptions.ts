// Upstream's field descriptions are not ours to commit. The build takes them, for `kubectl explain`, from the doc
// comments of @kubernetes/client-node (see NOTICE).
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import type { StructFacts } from "../src/model/schema/schema-facts.ts";

const models = "node_modules/@kubernetes/client-node/dist/gen/models";
const capitalised = (text = "") => text.charAt(0).toUpperCase() + text.slice(1);
const unescaped = (comment: string) =>
  comment.replace(/\\(.)/g, "$1").replaceAll("*_/", "*/").replaceAll("/_*", "/*").replaceAll("  ", "\n\n");

function describe({ id, fields }: StructFacts): Record<string, string> | undefined {
  const [group, version, name] = id.split(".").slice(-3);
  const candidates = [capitalised(group) + capitalised(version) + name, capitalised(version) + name];
  const file = candidates.map((model) => `${models}/${model}.d.ts`).find(existsSync);
  if (!file) return undefined;
  // The client's generator renames some fields, as in `_default` and `x_kubernetes_list_type`, so only letters and
  // digits are compared.
  const letters = (key: string) => key.replace(/[^a-z0-9]/gi, "").toLowerCase();
  const comments = readFileSync(file, "utf8").matchAll(
    /\/\*\*\n\s*\* (.*)\n\s*\*\/\n\s*(?:export declare class|'([^']+)')/g,
  );
  const entries = [...comments].map(([, comment = "", property]) => {
    const key = property ? Object.keys(fields).find((field) => letters(field) === letters(property)) : "";
    return [key ?? property, unescaped(comment)];
  });
  return Object.fromEntries(entries);
}

export function writeDescriptions(): void {
  const target = "src/model/generated/descriptions.json";
  const structs: Record<string, StructFacts> = JSON.parse(readFileSync("src/model/generated/schemas.json", "utf8"));
  const text = JSON.stringify(
    Object.fromEntries(Object.entries(structs).map(([name, facts]) => [name, describe(facts)])),
  );
  if (!existsSync(target) || readFileSync(target, "utf8") !== text) writeFileSync(target, text);
}
