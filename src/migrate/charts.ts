// Helm charts: which files are their templates, what their values say, and what Helm renders.
import { execFile } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { cp, rm, writeFile } from "node:fs/promises";
import { basename, dirname, join, relative } from "node:path";
import { promisify } from "node:util";
import { documentSeparator } from "../manifests/documents.ts";
import { capabilityFlags } from "../manifests/helm.ts";
import { isJsonObject, type Json, type JsonObject } from "../model/values/json.ts";
import { valueAt } from "../model/values/paths.ts";
import { decodeText } from "../wire/text.ts";
import { firstValueIn, inScratchFolder, RENDER_LIMITS } from "./rendered.ts";
import { withoutQuotedText } from "./secrets.ts";
import { upwards } from "./walk.ts";

/** Returns the chart's folder if the file is one of a chart's templates. */
export function chartOf(path: string): string | undefined {
  const isTemplates = (folder: string) => basename(folder) === "templates" && existsSync(join(folder, "../Chart.yaml"));
  const templates = path.includes("templates") ? upwards(dirname(path)).find(isTemplates) : undefined;
  return templates && dirname(templates);
}

/**
 * Returns a function that evaluates an action from the chart's default values. It follows variables that are set once.
 */
export function evaluatorFor(chart: string, template: string): (action: string) => Json | undefined {
  return function evaluate(action, depth = 0): Json | undefined {
    const [subject = "", ...filters] = action.split("|").map((part) => part.trim());
    if (filters.some((filter) => !/^(default .*|int|int64)$/.test(filter)) || depth > 8) return undefined;
    const [, head = "", fields = ""] = /^(\$?\.Values|\$\w+)((?:\.\w+)*)$/.exec(subject) ?? [];
    const path = fields.split(".").slice(1);
    const fallback = filters.find((filter) => filter.startsWith("default "))?.slice("default ".length);
    const literal = /^(?:"(.*)"|(\d+))$/
      .exec(head ? (fallback ?? "") : subject)
      ?.slice(1)
      .join("");
    if (head.endsWith(".Values")) {
      const file = join(chart, "values.yaml");
      return (existsSync(file) && valueAt(firstValueIn(decodeText(readFileSync(file))), path)) || literal;
    }
    const assignments = [...template.matchAll(/\{\{-?\s*(\$\w+)\s*:?=\s*(.*?)\s*-?\}\}/g)].filter(
      ([, name]) => name === head,
    );
    const source = assignments.length === 1 ? assignments[0]?.[2] : undefined;
    // A variable that is set to `.` or `$` keeps the top within reach of a `range`.
    if ((source === "." || source === "$") && path[0] === "Values")
      return evaluate([fields, ...filters].join(" | "), depth + 1);
    return (source && valueAt(evaluate(source, depth + 1), path)) || literal;
  };
}

/** The objects that each template renders, by the template's path. */
export type Rendering = ReadonlyMap<string, readonly JsonObject[]>;

export class HelmFailure extends Error {
  readonly isMissing: boolean;

  constructor(cause: Error & { code?: unknown; stderr?: string }) {
    const message = /^Error: (.*)/m.exec(cause.stderr ?? "")?.[1] ?? cause.message;
    // Helm's parsers quote what was rendered, which may be a Secret's value.
    const fromParser = /( (?:yaml|json): (?:line \d+: )?)(.*)/s;
    super(
      message.replace(fromParser, (_, place, problem) => place + withoutQuotedText(problem)),
      { cause },
    );
    this.isMissing = cause.code === "ENOENT";
  }
}

async function helmTemplate(folder: string, chart: string, target: number): Promise<Rendering> {
  const args = ["template", "release", folder, ...capabilityFlags(target)];
  const { stdout } = await promisify(execFile)("helm", args, RENDER_LIMITS).catch((error) => {
    throw new HelmFailure(error);
  });
  const rendering = new Map<string, JsonObject[]>();
  let path = "";
  for (const piece of stdout.split(documentSeparator)) {
    const source = /^# Source: [^/]+\/(.*)/m.exec(piece)?.[1];
    if (source) path = join(chart, source);
    const object = firstValueIn(piece);
    if (isJsonObject(object)) rendering.set(path, [...(rendering.get(path) ?? []), object]);
  }
  return rendering;
}

/** Renders a chart with its default values, and with `changes` in place of those files. Throws a `HelmFailure`. */
export async function render(
  chart: string,
  target: number,
  changes: ReadonlyMap<string, Buffer> = new Map(),
): Promise<Rendering> {
  if (changes.size === 0) return helmTemplate(chart, chart, target);
  return inScratchFolder(async (copy) => {
    await cp(chart, copy, { recursive: true, dereference: true, filter: (path) => basename(path) !== ".git" });
    for (const [path, bytes] of changes) {
      const target = join(copy, relative(chart, path));
      await rm(target);
      await writeFile(target, bytes);
    }
    return helmTemplate(copy, chart, target);
  });
}
