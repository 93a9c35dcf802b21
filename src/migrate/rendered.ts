// Judges what Helm or kustomize renders: the edited files must give the migrated form of what the old ones gave.

import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { defaulted, faultsOf } from "../api/standalone.ts";
import { documentSeparator } from "../manifests/documents.ts";
import { sectionsOf } from "../manifests/editing/document.ts";
import { findUnservedApi } from "../model/release/api-versions.ts";
import { releaseNearest } from "../model/release/release.ts";
import { formatPath, type Path } from "../model/schema/decode-error.ts";
import { isJsonObject, type JsonObject, stringifyJson } from "../model/values/json.ts";
import { differingPaths, valueAt } from "../model/values/paths.ts";
import type { MigrationOptions } from "./document.ts";
import { migrateText } from "./text.ts";

export const RENDER_LIMITS = { timeout: 60_000, maxBuffer: 256 * 2 ** 20 };

export async function inScratchFolder<T>(work: (folder: string) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(join(tmpdir(), "wherry-migrate-"));
  return work(folder).finally(() => rm(folder, { recursive: true, force: true }));
}

export const firstValueIn = (text: string) =>
  sectionsOf(text, false).find(({ document }) => document?.value)?.document?.value;

export const objectsIn = (output: string) => output.split(documentSeparator).map(firstValueIn).filter(isJsonObject);

export const titleOf = (object: JsonObject) => `${object.kind} ${valueAt(object, ["metadata", "name"]) ?? ""}`.trim();

export const removedApiOf = ({ apiVersion, kind }: JsonObject, target: number) =>
  findUnservedApi({ apiVersion: String(apiVersion), kind: String(kind) }, target);

/** Migrates a rendered object as if it were a file. `value` is the object itself if nothing can or need be done. */
export async function migratedObject(object: JsonObject, { target, defaults, clock }: MigrationOptions) {
  const { text, objects, findings } = await migrateText(stringifyJson(object), { target, defaults, clock });
  const [result] = objects;
  const value = firstValueIn(text);
  return {
    value: isJsonObject(value) ? value : object,
    isMigrated: result?.outcome === "migrated",
    refusal: result?.outcome === "reported" ? findings.find(({ rule }) => rule !== "retired-annotation") : undefined,
    defaults: result?.defaults ?? [],
  };
}

export interface Deviation {
  /** Why the old rendering itself cannot be migrated. */
  readonly refusal?: string;
  /** What the API would refuse in the new rendering. */
  readonly fault?: string;
  /** The fields in which the new rendering is not the migrated old one. */
  readonly paths: readonly Path[];
}

export async function deviationOf(old: JsonObject, actual: JsonObject, settings: MigrationOptions): Promise<Deviation> {
  const { target, clock } = settings;
  if (differingPaths(old, actual).length === 0 || removedApiOf(actual, target)) return { paths: [] };
  const { value: wanted, isMigrated, refusal, defaults } = await migratedObject(old, settings);
  if (!isMigrated) return { refusal: refusal?.message, paths: [] };

  const release = releaseNearest(target);
  // A value that another tool fills in later is as invalid in one as in the other.
  const tolerated = (await faultsOf(wanted, release, clock)).map(({ message }) => message);
  const faults = await faultsOf(actual, release, clock);
  if (faults.length > 0)
    return { fault: faults.find(({ message }) => !tolerated.includes(message))?.message, paths: [] };

  // A default that a template decides has had a warning already.
  const paths = differingPaths(defaulted(wanted, release), defaulted(actual, release));
  return { paths: paths.filter((path) => !defaults.some(({ field }) => formatPath(path).startsWith(field))) };
}
