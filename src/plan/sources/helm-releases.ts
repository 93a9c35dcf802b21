// Reads the releases that Helm has installed, from the Secrets that it keeps them in.

import { gunzipSync } from "node:zlib";
import { type Manifest, parseManifests } from "../../manifests/index.ts";
import { secrets } from "../../model/generated/resources.ts";
import type { Secret } from "../../model/generated/types.ts";
import type { Client } from "../../model/interfaces/client.ts";
import { ignoring, UserError } from "../../model/meta/errors.ts";
import type { JsonObject } from "../../model/values/json.ts";
import { metadataText } from "../apply/desired-object.ts";
import { objectIdOf } from "../object-id.ts";
import { listed } from "../report/wording.ts";

export interface HelmRelease {
  readonly name: string;
  readonly chart: string;
  /** The values that the user supplied, without the chart's defaults. */
  readonly values: JsonObject;
  manifests(): Manifest[];
}

function releaseIn({ metadata, data }: Secret): HelmRelease {
  try {
    const packed = Buffer.from(Buffer.from(data?.release ?? "", "base64").toString(), "base64");
    const { name, chart, config, manifest } = JSON.parse(gunzipSync(packed).toString());
    const manifests = () => parseManifests(manifest ?? "", `<release ${name}>`, { checksValues: false });
    return { name, chart: chart.metadata.name, values: config ?? {}, manifests };
  } catch (cause) {
    // The message leaves out the parser's error, which may quote the Secret.
    throw new UserError(`Secret ${metadata.name} does not hold a Helm release`, { cause });
  }
}

/** The deployed releases of a namespace. There are none if RBAC forbids listing Secrets. */
export async function deployedReleases(client: Client, namespace: string): Promise<HelmRelease[]> {
  const labelSelector = "owner=helm,status=deployed";
  const found = await client.list(secrets, { namespace, labelSelector }).catch(ignoring("Forbidden"));
  return (found?.items ?? []).map(releaseIn);
}

export function onlyRelease(candidates: readonly HelmRelease[]): HelmRelease | undefined {
  if (candidates.length < 2) return candidates[0];
  throw new UserError(
    `the change fits the releases ${listed(candidates.map(({ name }) => name))}; choose with --release`,
  );
}

/** The release with that name or, if no name is given, the one that shares an object with the manifests. */
export function releaseOf(releases: readonly HelmRelease[], manifests: readonly Manifest[], name: string | undefined) {
  if (name !== undefined) return releases.find((release) => release.name === name);
  const idOf = (manifest: Manifest) => objectIdOf(manifest.object, { name: metadataText(manifest, "name") ?? "" });
  const ids = new Set(manifests.map(idOf));
  return onlyRelease(releases.filter((release) => release.manifests().some((each) => ids.has(idOf(each)))));
}
