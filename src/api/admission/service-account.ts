import { pods, serviceAccounts } from "../../model/generated/resources.ts";
import type { Container, Pod, PodSpec, ProjectedVolumeSource } from "../../model/generated/types.ts";
import { type Random, randomSuffix } from "../../model/interfaces/random.ts";
import { StatusError } from "../../model/meta/errors.ts";
import type { Json } from "../../model/values/json.ts";
import { limitsSecrets, unlistedEphemeralSecretIn, unlistedSecretIn } from "./mountable-secrets.ts";
import { type AdmissionPlugin, isCreationOf, refusal } from "./plugin.ts";

const VOLUME_PREFIX = "kube-api-access-";
const MOUNT_PATH = "/var/run/secrets/kubernetes.io/serviceaccount";

// The token volume's source. It is in canonical form, so that every pod shares this one object.
const projected: ProjectedVolumeSource = {
  sources: [
    { serviceAccountToken: { expirationSeconds: 3607, path: "token" } },
    { configMap: { name: "kube-root-ca.crt", items: [{ key: "ca.crt", path: "ca.crt" }] } },
    {
      downwardAPI: { items: [{ path: "namespace", fieldRef: { apiVersion: "v1", fieldPath: "metadata.namespace" } }] },
    },
  ],
  defaultMode: 0o644,
};

function withToken(spec: PodSpec, random: Random): PodSpec {
  const existing = spec.volumes?.find(({ name }) => name.startsWith(VOLUME_PREFIX));
  const name = existing?.name ?? VOLUME_PREFIX + randomSuffix(random);
  const mount = { name, readOnly: true, mountPath: MOUNT_PATH };
  const lacksMount = ({ volumeMounts }: Container) => !volumeMounts?.some(({ mountPath }) => mountPath === MOUNT_PATH);
  if (!spec.containers?.some(lacksMount) && !spec.initContainers?.some(lacksMount)) return spec;
  const mounted = (container: Container) =>
    lacksMount(container) ? { ...container, volumeMounts: [...(container.volumeMounts ?? []), mount] } : container;
  return {
    ...spec,
    volumes: existing ? spec.volumes : [...(spec.volumes ?? []), { name, projected }],
    initContainers: spec.initContainers?.map(mounted),
    containers: spec.containers?.map(mounted),
  };
}

const secretFields = ["secret", "secretRef", "secretKeyRef", "secretName", "nodePublishSecretRef"];

function hasField(value: Json | undefined, names: readonly string[]): boolean {
  if (typeof value !== "object" || value === null) return false;
  // The keys of these two are the user's own.
  const entries = Object.entries(value).filter(([key]) => key !== "volumeAttributes" && key !== "options");
  return entries.some(([key, inner]) => inner !== undefined && (names.includes(key) || hasField(inner, names)));
}

/** A node writes its own mirror pods, so one that named a credential would give the node access to it. */
function credentialIn(spec: PodSpec): string | undefined {
  if (spec.serviceAccountName) return "reference service accounts";
  const containers = [...(spec.initContainers ?? []), ...(spec.containers ?? [])];
  const sources = [spec.volumes, ...containers.flatMap(({ env, envFrom }) => [env, envFrom])];
  if (spec.imagePullSecrets || sources.some((each) => hasField(each, secretFields))) return "reference secrets";
  return hasField(spec.volumes, ["serviceAccountToken"]) ? "use ServiceAccountToken volume projections" : undefined;
}

/** Gives a pod its account, that account's pull secrets, and a token. */
export const serviceAccount: AdmissionPlugin = {
  concerns: ({ id }, subresource) => id === pods.id && (!subresource || subresource === "ephemeralcontainers"),
  mutate(admission, { storage, random, settings }) {
    if (!isCreationOf(pods, admission)) return undefined;
    const { object: pod, namespace } = admission;
    if (pod.metadata.annotations?.["kubernetes.io/config.mirror"] !== undefined) {
      const credential = credentialIn(pod.spec);
      if (credential) throw refusal(admission, `a mirror pod may not ${credential}`);
      return undefined;
    }
    const name = pod.spec.serviceAccountName ?? "default";
    const account = storage.get(serviceAccounts, { namespace, name });
    if (!account && !(name === "default" && settings.assumesDefaultAccount)) {
      const why = `error looking up service account ${namespace}/${name}: serviceaccount "${name}" not found`;
      throw refusal(admission, why);
    }
    const imagePullSecrets = pod.spec.imagePullSecrets ?? account?.imagePullSecrets;
    const spec = { ...pod.spec, serviceAccountName: name, serviceAccount: name, imagePullSecrets };
    const mountsToken = spec.automountServiceAccountToken ?? account?.automountServiceAccountToken ?? true;
    return { ...pod, spec: mountsToken ? withToken(spec, random) : spec };
  },
  validate(admission, { storage }) {
    const { operation, subresource, namespace, object } = admission;
    if (operation !== "CREATE" && !subresource) return;
    const { spec } = object as Pod;
    const account = storage.get(serviceAccounts, { namespace, name: spec.serviceAccountName ?? "" });
    if (!account || !limitsSecrets(account)) return;
    const why = subresource ? unlistedEphemeralSecretIn(spec, account) : unlistedSecretIn(spec, account);
    if (why) throw subresource ? new StatusError(500, "", why) : refusal(admission, why);
  },
};
