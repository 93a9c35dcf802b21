import type { Volume, VolumeProjection } from "../../../model/generated/types.ts";
import type { Release } from "../../../model/release/release.ts";
import { claimSpecWarnings } from "./claim-spec.ts";

const removed = (deprecatedIn: number, removedIn: number) =>
  `deprecated in v1.${deprecatedIn}, non-functional in v1.${removedIn}+`;

const retiredSources: Readonly<Record<string, string>> = {
  photonPersistentDisk: removed(11, 16),
  gitRepo: "deprecated in v1.11, and disabled by default in v1.33+",
  scaleIO: removed(16, 22),
  flocker: removed(22, 25),
  storageos: removed(22, 25),
  quobyte: removed(22, 25),
  glusterfs: removed(25, 26),
  cephfs: removed(28, 31),
  rbd: removed(28, 31),
};

export function retiredSourceWarnings(holder: object, path: string, { minor }: Release): string[] {
  const advice: typeof retiredSources =
    minor >= 33 ? retiredSources : { ...retiredSources, gitRepo: "deprecated in v1.11" };
  const sources = Object.keys(holder).filter((source) => advice[source]);
  return sources.map((source) => `${path}.${source.replace("storageos", "storageOS")}: ${advice[source]}`);
}

interface File {
  readonly path: string;
  readonly origin?: string;
}

const quote = (text = "") => JSON.stringify(text);
const describe = ({ path, origin }: File) => (origin ? `${quote(path)} (${origin})` : quote(path));
const filesOf = (items: readonly File[] = [], origin?: string) =>
  items.map(({ path }) => ({ path: path.replace(/\/+$/, ""), origin }));

function overlapsOf(file: File, others: readonly File[]): File[] {
  const isInside = (a: File, b: File) => a.path === b.path || a.path.startsWith(`${b.path}/`);
  return others.filter((other) => file.path && other.path && (isInside(file, other) || isInside(other, file)));
}

function overlaps(files: readonly File[], earlier: readonly File[] = []): string[] {
  return files.flatMap((file, index) =>
    overlapsOf(file, [...earlier, ...files.slice(0, index)]).map(
      (other) => `overlapping paths: ${describe(file)} with ${describe(other)}`,
    ),
  );
}

function projectedFiles({ configMap, secret, downwardAPI, serviceAccountToken }: VolumeProjection): File[] {
  if (configMap) return filesOf(configMap.items, `ConfigMap ${quote(configMap.name)}`);
  if (secret) return filesOf(secret.items, `Secret ${quote(secret.name)}`);
  if (downwardAPI) return filesOf(downwardAPI.items, "DownwardAPI");
  return filesOf(serviceAccountToken && [serviceAccountToken], "ServiceAccountToken");
}

function overlapWarnings({ name, configMap, secret, downwardAPI, projected }: Volume, { minor }: Release): string[] {
  const about = (source: string, problems: string[]) =>
    problems.map((each) => `volume ${quote(name)} (${source}): ${each}`);
  if (configMap) return about(`ConfigMap ${quote(configMap.name)}`, overlaps(filesOf(configMap.items)));
  if (secret) return about(`Secret ${quote(secret.secretName)}`, overlaps(filesOf(secret.items)));
  if (downwardAPI) return about("DownwardAPI", overlaps(filesOf(downwardAPI.items)));
  const earlier: File[] = [];
  let files: File[] = [];
  return (projected?.sources ?? []).flatMap((source) => {
    if (Object.keys(source).length === 0) return [`volume ${quote(name)} (Projected) has no sources provided`];
    // Until 1.34 a source that lists no files is taken to have those of the one before it.
    const listed = projectedFiles(source);
    files = listed.length === 0 && minor < 34 ? files : listed;
    const problems = overlaps(files, earlier);
    earlier.push(...files);
    return about("Projected", problems);
  });
}

export function volumeWarnings(volumes: readonly Volume[] = [], list: string, release: Release): string[] {
  const ofSources = volumes.flatMap((volume, index) => {
    const claim = volume.ephemeral?.volumeClaimTemplate;
    const path = `${list}[${index}]`;
    return claim
      ? claimSpecWarnings(claim.spec, `${path}.ephemeral.volumeClaimTemplate.spec`)
      : retiredSourceWarnings(volume, path, release);
  });
  return [...ofSources, ...volumes.flatMap((volume) => overlapWarnings(volume, release))];
}
