// Fills the template of an ApplicationSet with a generator's parameters.

import { join } from "node:path";
import { UserError } from "../../model/meta/errors.ts";
import { isJsonArray, isJsonObject, type Json, type JsonObject, stringifyJson } from "../../model/values/json.ts";
import { valueAt } from "../../model/values/paths.ts";
import { parseYaml } from "../../wire/yaml.ts";
import { helm } from "../render/chart-cache.ts";
import { UnavailableError } from "../render/programs.ts";
import { digestOf, type Workspace, writeWithFolders } from "../render/workspace.ts";

export type ParameterSet = JsonObject;

/** The parameters by the names that the older templates use, such as `path.basename` and `path[0]`. */
export function flattened(value: Json | undefined, name = "", names = new Map<string, string>()): Map<string, string> {
  if (!isJsonObject(value) && !isJsonArray(value)) {
    const older = name.replace(/(^|\.)path\.path$/, "$1path").replace(/path\.segments\.(\d+)$/, "path[$1]");
    return names.set(name, String(value ?? "")).set(older, String(value ?? ""));
  }
  for (const [key, inner] of Object.entries(value)) flattened(inner, name ? `${name}.${key}` : key, names);
  return names;
}

function withTexts(value: Json, edit: (text: string) => string): Json {
  if (typeof value === "string") return value.includes("{{") ? edit(value) : value;
  if (isJsonArray(value)) return value.map((item) => withTexts(item, edit));
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, inner]) => [withTexts(key, edit), withTexts(inner ?? null, edit)]),
  );
}

/** Fills each action that only names a parameter, and leaves the others as they are. */
export function withParameters(template: Json, parameters: ParameterSet, isGoTemplate: boolean): Json {
  const values = flattened(parameters);
  const nameIn = (action: string) =>
    isGoTemplate ? /^\.([\w.]+)$/.exec(action.replace(/^index (\S+) (\d+)$/, "$1.$2"))?.[1] : action;
  return withTexts(template, (text) =>
    text.replace(/\{\{([^{}]*)\}\}/g, (whole, action: string) => values.get(nameIn(action.trim()) ?? "") ?? whole),
  );
}

/** Argo CD's `normalize`, in the functions that Helm has. */
const normalize = 'lower | replace "_" "-" | replace "/" "-" | replace " " "-"';

/**
 * Argo CD's Go templates have the same functions as Helm's, so a chart of one template evaluates them. `tpl` needs
 * `.Template` among its values.
 */
const evaluatingTemplate = `
{{- $results := list }}
{{- range $parameters := .Values.parameters }}
{{- $texts := list }}
{{- range $.Values.texts }}{{ $texts = append $texts (tpl . (set $parameters "Template" $.Template)) }}{{ end }}
{{- $results = append $results $texts }}
{{- end }}
results: {{ toJson $results }}
`;

async function evaluated(
  workspace: Workspace,
  texts: readonly string[],
  parameters: readonly ParameterSet[],
): Promise<Json> {
  const folder = workspace.newFolder();
  const values = {
    parameters,
    texts: texts.map((text) => text.replace(/\|\s*(normalize|slugify)\b/g, `| ${normalize}`)),
  };
  writeWithFolders(join(folder, "Chart.yaml"), "{apiVersion: v2, name: template, version: 0.0.0}");
  writeWithFolders(join(folder, "values.yaml"), stringifyJson(values));
  writeWithFolders(join(folder, "templates", "results.yaml"), evaluatingTemplate);
  try {
    return parseYaml(await helm(workspace, ["template", folder], { purpose: "evaluate its template" }));
  } catch (cause) {
    // Argo CD has a few functions that Helm lacks.
    throw cause instanceof UserError ? new UnavailableError(cause.message, { cause }) : cause;
  }
}

/** The template as it is for each set of parameters. */
export async function filled(
  workspace: Workspace,
  template: Json,
  all: readonly ParameterSet[],
  isGoTemplate: boolean,
) {
  const simple = all.map((parameters) => withParameters(template, parameters, isGoTemplate));
  if (!isGoTemplate || !stringifyJson(simple).includes("{{")) return simple;
  const texts: string[] = [];
  withTexts(template, (text) => {
    texts.push(text);
    return text;
  });
  const output = await workspace.once("template", digestOf(texts, all), () => evaluated(workspace, texts, all));
  return all.map((_, index) =>
    withTexts(template, (text) => String(valueAt(output, ["results", index, texts.indexOf(text)]))),
  );
}
