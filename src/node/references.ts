// The ConfigMaps and Secrets that a pod cannot start without.

import type { Change } from "../informers/informer.ts";
import type { View } from "../informers/view.ts";
import { configMaps, secrets } from "../model/generated/resources.ts";
import type { Container, KeyToPath, Pod, Volume } from "../model/generated/types.ts";
import { usedVolumesOf } from "../model/kinds/pods.ts";
import type { KubeObject } from "../model/meta/object.ts";
import type { ConfigKind, ConfigName } from "../model/simulation/generated-config.ts";
import { own } from "../model/values/json.ts";

/** Knows which missing objects something simulated would have created. A real node has none. */
export interface Creators {
  /** Names what would have created the object, such as `Job shop/make-keys`. */
  creatorOf(namespace: string, config: ConfigName): Promise<string | undefined>;
  /** Is called before a pod's success is reported, while the roles that it ran with still exist. */
  noteSuccess(pod: Pod): Promise<void>;
  /** Reports a change that may give a new answer in a namespace or, if that is undefined, in any. */
  subscribe(listener: (change: Change<KubeObject>, namespace: string | undefined) => void): void;
}

export interface UnmetReference {
  readonly message: string;
  /** The object, if all of it is missing and not just a key. */
  readonly missing?: ConfigName;
  readonly volume?: string;
}

interface RequiredConfig {
  readonly kind: ConfigKind;
  readonly name: string | undefined;
  readonly optional: boolean | undefined;
  readonly keys: readonly string[];
}

type ReferenceSource = { name?: string; optional?: boolean; key?: string; items?: readonly KeyToPath[] } | undefined;

function referenceTo(kind: RequiredConfig["kind"], source: ReferenceSource): RequiredConfig[] {
  if (!source) return [];
  const keys = source.key ? [source.key] : (source.items?.map(({ key }) => key) ?? []);
  return [{ kind, name: source.name, optional: source.optional, keys }];
}

function unmetOf(
  view: View,
  { metadata: { namespace } }: Pod,
  references: RequiredConfig[],
  describeKey: (reference: RequiredConfig, key: string) => string,
): UnmetReference[] {
  return references.flatMap((reference) => {
    const { kind, name = "", optional, keys } = reference;
    if (optional) return [];
    const found: { data?: object; binaryData?: object } | undefined =
      kind === "Secret" ? view.get(secrets, { namespace, name }) : view.get(configMaps, { namespace, name });
    if (!found) return { message: `${kind.toLowerCase()} "${name}" not found`, missing: { kind, name } };
    const key = keys.find((each) => own({ ...found.data, ...found.binaryData }, each) === undefined);
    return key ? { message: describeKey(reference, key) } : [];
  });
}

function referencesOf({ configMap, secret, projected }: Volume): RequiredConfig[] {
  const sources = [
    { configMap, secret: secret && { ...secret, name: secret.secretName } },
    ...(projected?.sources ?? []),
  ];
  return sources.flatMap((source) => [
    ...referenceTo("ConfigMap", source.configMap),
    ...referenceTo("Secret", source.secret),
  ]);
}

export function unmetByVolumes(view: View, pod: Pod): UnmetReference[] {
  return usedVolumesOf(pod.spec).flatMap((volume) => {
    // The token volume is not checked: its CA bundle comes from a controller, which may be off or a moment behind.
    if (volume.name.startsWith("kube-api-access-")) return [];
    const unmet = unmetOf(view, pod, referencesOf(volume), ({ kind }, key) =>
      kind === "Secret"
        ? `references non-existent secret key: ${key}`
        : `configmap references non-existent config key: ${key}`,
    );
    return unmet.map((each) => ({ ...each, volume: volume.name }));
  });
}

export function unmetByEnvironment(view: View, pod: Pod, { env, envFrom }: Container): UnmetReference[] {
  if (!env && !envFrom) return [];
  const references = [
    ...(envFrom ?? []).flatMap((each) => [
      ...referenceTo("ConfigMap", each.configMapRef),
      ...referenceTo("Secret", each.secretRef),
    ]),
    ...(env ?? []).flatMap(({ valueFrom }) => [
      ...referenceTo("ConfigMap", valueFrom?.configMapKeyRef),
      ...referenceTo("Secret", valueFrom?.secretKeyRef),
    ]),
  ];
  return unmetOf(
    view,
    pod,
    references,
    ({ kind, name }, key) => `couldn't find key ${key} in ${kind} ${pod.metadata.namespace}/${name}`,
  );
}
