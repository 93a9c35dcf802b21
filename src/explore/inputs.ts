// Reads the set-up and the steps from the user's files.
import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { type Manifest, parseManifests, readManifests } from "../manifests/index.ts";
import { UserError } from "../model/meta/errors.ts";
import { millisecondsOf } from "../model/meta/options.ts";
import { kustomizationNames } from "../plan/render/kustomization-files.ts";
import { runKustomize } from "../plan/render/kustomize.ts";
import type { Step } from "./steps.ts";

async function manifestsAt(path: string): Promise<Manifest[]> {
  const folder = kustomizationNames.includes(basename(path)) ? dirname(path) : path;
  const isKustomization = kustomizationNames.some((name) => existsSync(join(folder, name)));
  if (!isKustomization) return (await readManifests([path])).manifests;
  const output = await runKustomize(resolve(folder), `the kustomization ${folder}`, true);
  return parseManifests(output, `${folder} (rendered)`);
}

/** Reads files and folders, and renders those that are kustomizations. */
export async function manifestsIn(paths: readonly string[]): Promise<Manifest[]> {
  const manifests = (await Promise.all(paths.map(manifestsAt))).flat();
  if (manifests.length === 0) throw new UserError(`there are no manifests in ${paths.join(", ")}`);
  return manifests;
}

/** Reads `PATH`, `delete:PATH` or `advance:DURATION`. */
export async function readStep(text: string): Promise<Step> {
  const [, action, argument = text] = /^(delete|advance):(.*)$/s.exec(text) ?? [];
  if (argument === "") throw new UserError("a step is PATH, delete:PATH or advance:DURATION");
  if (action === "advance") return { text, action, durationMs: millisecondsOf(argument) };
  return { text, action: action ? "delete" : "apply", manifests: await manifestsIn([argument]) };
}
