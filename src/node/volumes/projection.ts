// The files of volumes whose content comes from the API.
import type { View } from "../../informers/view.ts";
import { configMaps, nodes, secrets } from "../../model/generated/resources.ts";
import type {
  KeyToPath,
  Pod,
  ServiceAccountTokenProjection,
  Volume,
  VolumeProjection,
} from "../../model/generated/types.ts";
import type { StringMap } from "../../model/meta/object.ts";
import { fieldValue, resourceValue } from "../downward.ts";
import type { ProjectedFile } from "./atomic-folder.ts";

export interface ProjectionSources {
  readonly view: View;
  tokenFor(pod: Pod, projection: ServiceAccountTokenProjection): Promise<string>;
}

type SourceFile = { path: string; content: Buffer; mode?: number | undefined; uid?: number | undefined };
type KeySelection = { name?: string; optional?: boolean; items?: readonly KeyToPath[] };

const decoded = (data: StringMap | undefined, encoding: BufferEncoding) =>
  Object.entries(data ?? {}).map(([key, text]): [string, Buffer] => [key, Buffer.from(text, encoding)]);

function select(
  kind: string,
  { name, optional, items }: KeySelection,
  entries: [string, Buffer][] | undefined,
): SourceFile[] {
  if (!entries && !optional) throw new Error(`${kind} "${name}" not found`);
  if (!items?.length) return (entries ?? []).map(([path, content]) => ({ path, content }));
  const byKey = new Map(entries);
  return items.flatMap(({ key, path, mode }) => {
    const content = byKey.get(key);
    if (!content && !optional) throw new Error(`${kind} "${name}" has no key ${key}`);
    return content ? { path, content, mode } : [];
  });
}

/** The one user that all of the pod's containers run as, if there is one. */
function soleUserOf({ spec }: Pod): number | undefined {
  const users = [...(spec.initContainers ?? []), ...spec.containers].map(
    ({ securityContext }) => securityContext?.runAsUser ?? spec.securityContext?.runAsUser,
  );
  return new Set(users).size === 1 && users[0] !== undefined ? Number(users[0]) : undefined;
}

async function filesOf(
  { view, tokenFor }: ProjectionSources,
  pod: Pod,
  source: VolumeProjection,
): Promise<SourceFile[]> {
  const { configMap, secret, downwardAPI, serviceAccountToken } = source;
  const { namespace } = pod.metadata;
  if (configMap) {
    const found = view.get(configMaps, { namespace, name: configMap.name ?? "" });
    return select(
      "configmap",
      configMap,
      found && [...decoded(found.data, "utf8"), ...decoded(found.binaryData, "base64")],
    );
  }
  if (secret) {
    const found = view.get(secrets, { namespace, name: secret.name ?? "" });
    return select("secret", secret, found && decoded(found.data, "base64"));
  }
  if (serviceAccountToken) {
    const uid = soleUserOf(pod);
    const isPrivate = uid !== undefined || pod.spec.securityContext?.fsGroup !== undefined;
    const content = Buffer.from(await tokenFor(pod, serviceAccountToken));
    return [{ path: serviceAccountToken.path, content, mode: isPrivate ? 0o600 : undefined, uid }];
  }
  const node = view.get(nodes, { name: pod.spec.nodeName ?? "" });
  return (downwardAPI?.items ?? []).map(({ path, mode, fieldRef, resourceFieldRef }) => {
    const text = resourceFieldRef
      ? resourceValue(pod, node, resourceFieldRef)
      : fieldValue(pod, fieldRef?.fieldPath ?? "");
    return { path, mode, content: Buffer.from(text) };
  });
}

export function isProjected({ configMap, secret, downwardAPI, projected }: Volume): boolean {
  return Boolean(configMap ?? secret ?? downwardAPI ?? projected);
}

export async function project(sources: ProjectionSources, pod: Pod, volume: Volume): Promise<ProjectedFile[]> {
  const { configMap, secret, downwardAPI, projected } = volume;
  const { defaultMode = 0o644 } = configMap ?? secret ?? downwardAPI ?? projected ?? {};
  const parts = projected
    ? (projected.sources ?? [])
    : [{ configMap, downwardAPI, secret: secret && { ...secret, name: secret.secretName } }];
  const files = (await Promise.all(parts.map((part) => filesOf(sources, pod, part)))).flat();
  const { fsGroup } = pod.spec.securityContext ?? {};
  return files.map(({ mode = defaultMode, ...file }) =>
    fsGroup === undefined ? { ...file, mode } : { ...file, mode: mode | 0o440, gid: Number(fsGroup) },
  );
}
