// Helm's record of what it has installed, which it keeps in Secrets.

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

export interface Release {
  readonly name: string;
  readonly chart: string;
  /** Those that the user gave. */
  readonly values: JsonObject;
  manifests(): Manifest[];
}

function releaseIn({ metadata, data }: Secret): Release {
  try {
    const packed = Buffer.from(Buffer.from(data?.release ?? "", "base64").toString(), "base64");
    const { name, chart, config, manifest } = JSON.parse(gunzipSync(packed).toString());
    const manifests = () => parseManifests(manifest ?? "", `<release ${name}>`, { checksValues: false });
    return { name, chart: chart.metadata.name, values: config ?? {}, manifests };
  } catch (cause) {
    // The cause may quote the Secret.
    throw new UserError(`Secret ${metadata.name} does not hold a Helm release`, { cause });
  }
}

/** None, if Secrets may not be read. */
export async function deployedReleases(client: Client, namespace: string): Promise<Release[]> {
  const labelSelector = "owner=helm,status=deployed";
  const found = await client.list(secrets, { namespace, labelSelector }).catch(ignoring("Forbidden"));
  return (found?.items ?? []).map(releaseIn);
}

export function onlyRelease(candidates: readonly Release[]): Release | undefined {
  if (candidates.length < 2) return candidates[0];
  throw new UserError(
    `the change fits the releases ${listed(candidates.map(({ name }) => name))}; choose with --release`,
  );
}

/** The release of that name, or else the one that has some of these objects. */
export function releaseOf(releases: readonly Release[], manifests: readonly Manifest[], name: string | undefined) {
  if (name !== undefined) return releases.find((release) => release.name === name);
  const idOf = (manifest: Manifest) => objectIdOf(manifest.object, { name: metadataText(manifest, "name") ?? "" });
  const ids = new Set(manifests.map(idOf));
  return onlyRelease(releases.filter((release) => release.manifests().some((each) => ids.has(idOf(each)))));
}
