// Reads the releases that Helm has installed, from the records that it keeps in the cluster.

import { gunzipSync } from "node:zlib";
import { type Manifest, parseManifests } from "../../manifests/index.ts";
import { configMaps, secrets } from "../../model/generated/resources.ts";
import type { ConfigMap, Secret } from "../../model/generated/types.ts";
import type { Client } from "../../model/interfaces/client.ts";
import { ignoring, UserError } from "../../model/meta/errors.ts";
import type { Resource } from "../../model/meta/resource.ts";
import type { JsonObject } from "../../model/values/json.ts";
import type { SourceManifest } from "../deployers/root.ts";
import { metadataText } from "../deployers/root.ts";
import { groupedBy } from "../grouping.ts";
import { objectIdOf } from "../object-id.ts";
import { listed } from "../report/wording.ts";

export interface HelmRelease {
  readonly name: string;
  readonly chart: string;
  /** The number of its last revision, whatever became of that. */
  readonly revision: number;
  /** The status of an operation that has not ended, such as `pending-upgrade`. */
  readonly pendingStatus: string | undefined;
  /** The values that the user supplied, without the chart's defaults. */
  readonly values: JsonObject;
  /** The objects of the revision that an upgrade starts from. */
  manifests(): Manifest[];
}

type ReleaseRecord = Secret | ConfigMap;

const versionOf = ({ metadata }: ReleaseRecord) => Number(metadata.labels?.version);
const statusOf = ({ metadata }: ReleaseRecord) => metadata.labels?.status ?? "";

function contentOf({ metadata, data }: ReleaseRecord, { kind }: Resource) {
  try {
    const text = kind === "Secret" ? Buffer.from(data?.release ?? "", "base64").toString() : (data?.release ?? "");
    const { name, chart, config, manifest } = JSON.parse(gunzipSync(Buffer.from(text, "base64")).toString());
    const options = { checksValues: false, takesDuplicateKeys: true };
    const manifests = () => parseManifests(manifest ?? "", `<release ${name}>`, options);
    return { name, chart: chart.metadata.name, values: config ?? {}, manifests };
  } catch (cause) {
    // The message leaves out the parser's error, which may quote the Secret.
    throw new UserError(`${kind} ${metadata.name} does not hold a Helm release`, { cause });
  }
}

/** An upgrade starts from the last revision that was deployed or, if none ever was, from the one that failed. */
function releaseIn(records: readonly ReleaseRecord[], resource: Resource): HelmRelease[] {
  const newestFirst = records.toSorted((a, b) => versionOf(b) - versionOf(a));
  const [last] = newestFirst;
  if (!last || statusOf(last) === "uninstalled") return [];
  const current = newestFirst.find((record) => statusOf(record) === "deployed") ?? last;
  const pendingStatus = statusOf(last).startsWith("pending-") ? statusOf(last) : undefined;
  return [{ ...contentOf(current, resource), revision: versionOf(last), pendingStatus }];
}

function storageOf(driver = "secret"): Resource<ReleaseRecord> {
  if (/^(secrets?)?$/.test(driver)) return secrets;
  if (/^configmaps?$/.test(driver)) return configMaps;
  throw new UserError(`plan reads releases from Secrets or ConfigMaps, and HELM_DRIVER is ${driver}`);
}

/** The releases of a namespace, from where `HELM_DRIVER` keeps them. There are none if RBAC forbids listing those. */
export async function releasesIn(client: Pick<Client, "list">, namespace: string): Promise<HelmRelease[]> {
  const resource = storageOf(process.env.HELM_DRIVER);
  const found = await client.list(resource, { namespace, labelSelector: "owner=helm" }).catch(ignoring("Forbidden"));
  const byName = groupedBy(found?.items ?? [], ({ metadata }) => metadata.labels?.name);
  return [...byName.values()].flatMap((records) => releaseIn(records, resource));
}

export function onlyRelease(candidates: readonly HelmRelease[]): HelmRelease | undefined {
  if (candidates.length < 2) return candidates[0];
  throw new UserError(
    `the change fits the releases ${listed(candidates.map(({ name }) => name))}; choose with --release`,
  );
}

/** The release with that name or, if no name is given, the one that shares an object with the manifests. */
export function releaseOf(releases: readonly HelmRelease[], manifests: readonly SourceManifest[], name?: string) {
  if (name !== undefined) return releases.find((release) => release.name === name);
  const idOf = (manifest: SourceManifest) =>
    objectIdOf(manifest.object, { name: metadataText(manifest, "name") ?? "" });
  const ids = new Set(manifests.map(idOf));
  return onlyRelease(releases.filter((release) => release.manifests().some((each) => ids.has(idOf(each)))));
}
