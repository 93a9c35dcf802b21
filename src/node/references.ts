// The ConfigMaps and Secrets that a pod cannot start without.

import type { View } from "../informers/view.ts";
import { configMaps, secrets } from "../model/generated/resources.ts";
import type { Container, KeyToPath, Pod, Volume } from "../model/generated/types.ts";
import { usedVolumesOf } from "../model/kinds/pods.ts";
import { own } from "../model/values/json.ts";

interface RequiredConfig {
  readonly kind: "ConfigMap" | "Secret";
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

function firstErrorOf(
  view: View,
  { metadata: { namespace } }: Pod,
  references: RequiredConfig[],
  describeKey: (reference: RequiredConfig, key: string) => string,
) {
  for (const reference of references) {
    const { kind, name = "", optional, keys } = reference;
    if (optional) continue;
    const found: { data?: object; binaryData?: object } | undefined =
      kind === "Secret" ? view.get(secrets, { namespace, name }) : view.get(configMaps, { namespace, name });
    if (!found) return `${kind.toLowerCase()} "${name}" not found`;
    const missing = keys.find((key) => own({ ...found.data, ...found.binaryData }, key) === undefined);
    if (missing) return describeKey(reference, missing);
  }
  return undefined;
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

/** An error message for each volume that cannot be mounted. */
export function mountErrors(view: View, pod: Pod): string[] {
  return usedVolumesOf(pod.spec).flatMap((volume) => {
    // The token volume is not checked: its CA bundle comes from a controller, which may be off or a moment behind.
    if (volume.name.startsWith("kube-api-access-")) return [];
    const problem = firstErrorOf(view, pod, referencesOf(volume), ({ kind }, key) =>
      kind === "Secret"
        ? `references non-existent secret key: ${key}`
        : `configmap references non-existent config key: ${key}`,
    );
    return problem ? `MountVolume.SetUp failed for volume "${volume.name}" : ${problem}` : [];
  });
}

export function environmentError(view: View, pod: Pod, { env, envFrom }: Container): string | undefined {
  if (!env && !envFrom) return undefined;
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
  return firstErrorOf(
    view,
    pod,
    references,
    ({ kind, name }, key) => `couldn't find key ${key} in ${kind} ${pod.metadata.namespace}/${name}`,
  );
}
