// Finds removed versions in text that cannot be parsed: a broken file, a script, or another tool's language.

import { type ApiType, findApiVersion, findUnservedApi } from "../model/release/api-versions.ts";
import { lineAt } from "../wire/text-error.ts";
import { removedTypesNamed } from "./conditions.ts";

/** How far from its version a kind is looked for, in characters. */
const KIND_DISTANCE_MAX = 5000;

const field = (key: string) => new RegExp(`\\b${key}["']?[ \\t]*[:=][ \\t]*["']?([\\w./-]+)`, "g");
const isComment = (text: string, index: number) =>
  /^\s*(#|\/\/)/.test(
    text
      .slice(Math.max(0, index - 200), index)
      .split("\n")
      .at(-1) ?? "",
  );

/** The kind is the nearest that the version has had, and is empty if there is none. */
export function* oldTypesIn(text: string, target: number): Generator<ApiType & { readonly line: number }> {
  for (const { index, 1: apiVersion = "" } of text.matchAll(field("api_?[Vv]ersion"))) {
    if (!/alpha|beta/.test(apiVersion) || isComment(text, index)) continue;
    const from = Math.max(0, index - KIND_DISTANCE_MAX);
    const [kind = ""] = [...text.slice(from, index + KIND_DISTANCE_MAX).matchAll(field("kind"))]
      .sort((a, b) => Math.abs(from + a.index - index) - Math.abs(from + b.index - index))
      .flatMap(([, each = ""]) => (findApiVersion({ apiVersion, kind: each }) ? each : []));
    const isOld = kind ? findUnservedApi({ apiVersion, kind }, target) : removedTypesNamed(apiVersion, target)[0];
    if (isOld) yield { apiVersion, kind, line: lineAt(text, index) };
  }
}
