// Prepares earlier manifests whose API versions have since been removed.

import { findApiVersion, findUnservedApi } from "../../model/release/api-versions.ts";
import { stringifyJson } from "../../model/values/json.ts";
import { realClock } from "../../time/real-clock.ts";
import { parseServedJson } from "../../wire/json.ts";
import type { RootManifest } from "../deployers/root.ts";

const isWorkload = ({ object }: RootManifest) => findApiVersion(object)?.stableVersion === "apps/v1";

/**
 * Workloads are applied in their removed versions, because the old defaults and selectors decide whether pods restart.
 */
export const needsLegacyApis = (history: readonly RootManifest[]) => history.some(isWorkload);

async function migrated(manifest: RootManifest, target: number): Promise<RootManifest> {
  const { migrateText } = await import("../../migrate/text.ts");
  const { text } = await migrateText(stringifyJson(manifest.object), { target, defaults: "all", clock: realClock });
  return { ...manifest, object: parseServedJson(text) as RootManifest["object"] };
}

/**
 * Migrates every removed object except workloads to its current version. One with no successor is left as it is, and is
 * rejected later.
 */
export function inServedVersions(history: readonly RootManifest[], minor: number): Promise<RootManifest[]> {
  const isMoved = (each: RootManifest) => findUnservedApi(each.object, minor) && !isWorkload(each);
  return Promise.all(history.map((each) => (isMoved(each) ? migrated(each, minor) : each)));
}
