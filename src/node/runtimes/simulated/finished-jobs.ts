// What a simulated Job was allowed to create is noted on namespaces, because Helm deletes a hook's Job and roles
// before it creates the pods that need the result.

import {
  configMaps,
  namespaces,
  roleBindings,
  secrets,
  subjectAccessReviews,
} from "../../../model/generated/resources.ts";
import type { Pod } from "../../../model/generated/types.ts";
import type { Client } from "../../../model/interfaces/client.ts";
import { AUTHENTICATED, serviceAccountGroups, serviceAccountUsername } from "../../../model/kinds/accounts.ts";
import { StatusError } from "../../../model/meta/errors.ts";
import { type ConfigKind, configKinds, creatorAnnotations } from "../../../model/simulation/generated-config.ts";

const resources = { Secret: secrets, ConfigMap: configMaps };

/** A refusal must not keep the Job from finishing. Pods then wait for the object, and their events say so. */
function ignoreRefusal(error: unknown): undefined {
  if (!(error instanceof StatusError)) throw error;
  return undefined;
}

function hasToken({ spec }: Pod): boolean {
  return Boolean(spec.volumes?.some(({ projected }) => projected?.sources?.some((each) => each.serviceAccountToken)));
}

async function namespacesOpenTo(client: Client, { metadata, spec }: Pod, kind: ConfigKind): Promise<string[]> {
  const { namespace: home = "" } = metadata;
  const { serviceAccountName: account = "default" } = spec;
  const user = serviceAccountUsername(home, account);
  const groups = [...serviceAccountGroups(home), AUTHENTICATED];
  const mayCreateIn = async (namespace: string | undefined) => {
    const resourceAttributes = { verb: "create", resource: resources[kind].plural, namespace };
    const review = await client.create(subjectAccessReviews, {
      metadata: {},
      spec: { user, groups, resourceAttributes },
    });
    return review.status.allowed;
  };
  if (await mayCreateIn(undefined)) return (await client.list(namespaces)).items.map((each) => each.metadata.name);
  const names = [account, user, ...groups];
  const bindings = (await client.list(roleBindings)).items.filter(({ subjects }) =>
    subjects?.some(({ name }) => names.includes(name)),
  );
  const open: string[] = [];
  for (const namespace of new Set(bindings.flatMap((each) => each.metadata.namespace ?? [])))
    if (await mayCreateIn(namespace)) open.push(namespace);
  return open;
}

async function annotate(client: Client, name: string, annotation: string, creator: string): Promise<void> {
  if ((await client.get(namespaces, { name })).metadata.annotations?.[annotation]) return;
  const body = { metadata: { annotations: { [annotation]: creator } } };
  await client.patch(namespaces, { name }, { type: "merge", body });
}

export async function noteFinishedJob(client: Client, pod: Pod, jobName: string): Promise<void> {
  if (!hasToken(pod)) return;
  const creator = `Job ${pod.metadata.namespace}/${jobName}`;
  for (const kind of configKinds) {
    const reason = `the simulated ${creator} may have been meant to create a ${kind}`;
    for (const name of (await namespacesOpenTo(client, pod, kind).catch(ignoreRefusal)) ?? []) {
      const noting = client.because({ reason, subject: { resource: namespaces, name } });
      await annotate(noting, name, creatorAnnotations[kind], creator).catch(ignoreRefusal);
    }
  }
}
