// Stand-ins for values that are filled in at deployment, such as `${DOMAIN}`, so that none is held against its object.

import { findValueMistake } from "../../manifests/index.ts";
import { formatPath, type Path } from "../../model/schema/decode-error.ts";
import { isJsonArray, isJsonObject, type Json } from "../../model/values/json.ts";
import { valueAt, withValueAt } from "../../model/values/paths.ts";
import type { RootManifest } from "../deployers/root.ts";

type ManifestObject = RootManifest["object"];

/** A variable of Flux or envsubst, a value that SOPS encrypted, or a placeholder of the Argo CD Vault plugin. */
const variables = /\$\{(\w+)[^}]*\}|ENC\[AES256_GCM,[^\]]*\]|<path:[^>]*>/g;
const namingKey = /^name(space)?$|Name$/;
const labelMaps = ["labels", "matchLabels", "selector", "nodeSelector"];

export const hasVariable = (text: string) => text.search(variables) >= 0;

const asName = (text: string) =>
  text.replace(variables, (_, name = "encrypted") => `var-${name.toLowerCase().replaceAll("_", "-")}`);

/** The values to try for a field, in order. The last one leaves the field out. */
function standInsFor(text: string, path: Path): (Json | undefined)[] {
  const filled = (value: string) => text.replace(variables, value);
  const formats = ["192.0.2.1", "192.0.2.0/24", "/var", "UTC", "0 0 * * *", "dmFy"];
  const sizes = /memory|storage|size/i.test(String(path.at(-1))) ? [filled("1Gi"), filled("512")] : [];
  return [...sizes, 1, asName(text), filled("1"), true, 30_000, ...formats.map(filled), ...formats, undefined];
}

function pathsOfVariables(value: Json | undefined, path: Path): Path[] {
  if (typeof value === "string") return hasVariable(value) ? [path] : [];
  if (isJsonArray(value)) return value.flatMap((item, index) => pathsOfVariables(item, [...path, index]));
  if (!isJsonObject(value)) return [];
  return Object.entries(value).flatMap(([key, inner]) => pathsOfVariables(inner, [...path, key]));
}

/** Tries one stand-in after another in the fields that are refused. All other text stays as it was written. */
export class UnknownValues {
  object: ManifestObject;
  readonly #written: ManifestObject;
  readonly #attempts = new Map<string, number>();

  constructor(object: ManifestObject) {
    this.object = object;
    this.#written = object;
  }

  isVariable(path: Path): boolean {
    const text = valueAt(this.#written, path);
    return typeof text === "string" && hasVariable(text);
  }

  /** Puts the next stand-in into each variable at or below these fields. Returns false if none is left to try. */
  tryNext(refused: readonly Path[]): boolean {
    const paths = refused.flatMap((path) => pathsOfVariables(valueAt(this.#written, path), path));
    let hasTried = false;
    for (const [field, path] of new Map(paths.map((each) => [formatPath(each), each]))) {
      const standIns = standInsFor(String(valueAt(this.#written, path)), path);
      const attempt = this.#attempts.get(field) ?? 0;
      if (attempt >= standIns.length) continue;
      this.#attempts.set(field, attempt + 1);
      this.object = withValueAt(this.object, path, standIns[attempt]) as ManifestObject;
      hasTried = true;
    }
    return hasTried;
  }
}

export const mayHaveVariables = ({ root, isEncrypted }: RootManifest) => root.hasUnknownValues || isEncrypted;

/**
 * Fills in the variables that need no server to be judged: those of the wrong type, and those in names and labels,
 * which must get the same value in every object that refers to them.
 */
export function withDecodableValues(manifest: RootManifest): RootManifest {
  const paths = mayHaveVariables(manifest) ? pathsOfVariables(manifest.object, []) : [];
  if (paths.length === 0) return manifest;
  const isName = (path: Path) => namingKey.test(String(path.at(-1))) || labelMaps.includes(String(path.at(-2)));
  const named = paths
    .filter(isName)
    .reduce(
      (object, path) => withValueAt(object, path, asName(String(valueAt(object, path)))) as ManifestObject,
      manifest.object,
    );
  const values = new UnknownValues(named);
  for (;;) {
    const mistake = findValueMistake(values.object);
    if (!mistake || !values.tryNext([mistake.path])) return { ...manifest, object: values.object };
  }
}
