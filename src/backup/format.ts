// A backup is a line of JSON for its header, and one for each object. A file holds them gzipped.

import type { KubeObject } from "../model/meta/object.ts";
import type { ResourceId } from "../model/meta/resource.ts";
import { type Json, stringifyJson } from "../model/values/json.ts";
import type { ClusterKeys } from "../pki/cluster-keys.ts";
import type { Snapshot } from "../store/store.ts";

const KIND = "WherryBackup";
const FORMAT = 1;

export interface Backup extends Snapshot {
  readonly identity: ClusterKeys;
  /** The port of the server that the backup was taken from. */
  readonly port: number;
}

interface Header extends Omit<Backup, "objects"> {
  readonly kind: typeof KIND;
  readonly format: number;
  readonly count: number;
}

export const countOf = ({ objects }: Snapshot) => [...objects.values()].reduce((sum, { length }) => sum + length, 0);

export function* linesOf(backup: Backup): Iterable<string> {
  const { revision, identity, port, objects } = backup;
  const header: Header = { kind: KIND, format: FORMAT, count: countOf(backup), revision, port, identity };
  yield `${JSON.stringify(header)}\n`;
  for (const [resource, list] of objects) for (const object of list) yield `${stringifyJson({ resource, object })}\n`;
}

export const isHeaderText = (text: string) => text.startsWith(`{"kind":"${KIND}"`);

/** Builds a backup from its parsed lines. Throws if they are not a whole backup. */
export function backupOf([first, ...rest]: readonly Json[]): Backup {
  const { kind, format, count, revision, port, identity } = (first ?? {}) as unknown as Header;
  if (kind !== KIND) throw new Error("it is not a Wherry backup");
  if (format > FORMAT)
    throw new Error(`it has format ${format}, and this Wherry reads up to ${FORMAT}: upgrade Wherry`);
  if (count !== rest.length) throw new Error(`it has ${rest.length} of its ${count} objects`);
  const objects = new Map<ResourceId, KubeObject[]>();
  for (const { resource, object } of rest as unknown as { resource: ResourceId; object: KubeObject }[]) {
    if (!objects.get(resource)?.push(object)) objects.set(resource, [object]);
  }
  return { revision, port, identity, objects };
}
