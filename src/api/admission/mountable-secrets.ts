// A ServiceAccount may confine its pods to the secrets that it lists.
import type { Container, PodSpec, ServiceAccount } from "../../model/generated/types.ts";

export function limitsSecrets({ metadata }: ServiceAccount): boolean {
  return /^(1|t|T|true|True|TRUE)$/.test(metadata.annotations?.["kubernetes.io/enforce-mountable-secrets"] ?? "");
}

/** A secret that a pod names, and the words for the place. */
type Use = readonly [secret: string | undefined, place: string];

const notAllowed = (what: string, { metadata }: ServiceAccount, listed: string) =>
  `${what} is not allowed because service account ${metadata.name} does not reference that ${listed}`;

function usesIn(containers: readonly Container[] | null | undefined, title: string): Use[] {
  return (containers ?? []).flatMap(({ name, env = [], envFrom = [] }) => [
    ...env.flatMap(({ name: variable, valueFrom }): Use[] =>
      valueFrom?.secretKeyRef
        ? [[valueFrom.secretKeyRef.name, `${title} ${name} with envVar ${variable} referencing`]]
        : [],
    ),
    ...envFrom.flatMap(({ secretRef }): Use[] =>
      secretRef ? [[secretRef.name, `${title} ${name} with envFrom referencing`]] : [],
    ),
  ]);
}

function firstUnlisted(uses: readonly Use[], account: ServiceAccount): string | undefined {
  const [secret = "", place] = uses.find(([secret]) => !account.secrets?.some(({ name }) => name === secret)) ?? [];
  return place && notAllowed(`${place} secret.secretName="${secret}"`, account, "secret");
}

/** Why the account does not allow a new pod, if it does not. Projected volumes are not checked. */
export function unlistedSecretIn(spec: PodSpec, account: ServiceAccount): string | undefined {
  const volumes = spec.volumes?.flatMap(({ secret }): Use[] => (secret ? [[secret.secretName, "volume with"]] : []));
  const uses = [
    ...(volumes ?? []),
    ...usesIn(spec.initContainers, "init container"),
    ...usesIn(spec.containers, "container"),
  ];
  const { imagePullSecrets: pulls = [] } = spec;
  const index = pulls.findIndex(({ name }) => !account.imagePullSecrets?.some((each) => each.name === name));
  const pull = `imagePullSecrets[${index}].name="${pulls[index]?.name ?? ""}"`;
  return firstUnlisted(uses, account) ?? (index < 0 ? undefined : notAllowed(pull, account, "imagePullSecret"));
}

export function unlistedEphemeralSecretIn(spec: PodSpec, account: ServiceAccount): string | undefined {
  return firstUnlisted(usesIn(spec.ephemeralContainers, "ephemeral container"), account);
}
