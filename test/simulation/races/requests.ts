// Requests that compete for the same few names, addresses, ports and quota.

import {
  customResourceDefinitions,
  jobs,
  namespaces,
  resourceQuotas,
  secrets,
  services,
  validatingWebhookConfigurations,
} from "../../../src/model/generated/resources.ts";
import type { Client } from "../../../src/model/interfaces/client.ts";
import type { Random } from "../../../src/model/interfaces/random.ts";
import { defineResource } from "../../../src/model/meta/resource.ts";

export const QUOTA_NAMESPACE = "limited";
export const SECRETS_MAX = 1;

const names = { kind: "Widget", plural: "widgets", singular: "widget" };
export const widgets = defineResource({ ...names, group: "example.com", version: "v1", namespaced: true });
const widgetDefinition = {
  metadata: { name: "widgets.example.com" },
  spec: {
    group: "example.com",
    names,
    scope: "Namespaced",
    versions: [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema: { type: "object" } } }],
  },
};
const webhook = {
  name: "slow.example.com",
  clientConfig: { url: "https://127.0.0.1/" },
  rules: [
    {
      operations: ["CREATE", "UPDATE"],
      apiGroups: ["*"],
      apiVersions: ["*"],
      resources: ["services", "secrets", "widgets"],
    },
  ],
  sideEffects: "None",
  admissionReviewVersions: ["v1"],
};

export async function setUp(client: Client): Promise<void> {
  for (const name of [QUOTA_NAMESPACE, "passing"]) await client.create(namespaces, { metadata: { name } });
  const spec = { hard: { secrets: `${SECRETS_MAX}` } };
  await client.create(resourceQuotas, { metadata: { name: "few", namespace: QUOTA_NAMESPACE }, spec });
  await client.create(customResourceDefinitions, widgetDefinition);
  await client.create(validatingWebhookConfigurations, { metadata: { name: "slow" }, webhooks: [webhook] });
}

type Request = (client: Client, pick: <T>(...choices: T[]) => T) => Promise<unknown>;

const serviceName = (pick) => ({ name: pick("a", "b"), namespace: pick("default", "default", "passing") });
const secretName = (pick) => ({ name: pick("a", "b"), namespace: QUOTA_NAMESPACE });
const portsOf = (pick) => [{ port: 80, nodePort: pick(30_001, 30_002) }];

/** A run keeps to one theme, so that its few requests meet often. */
const themes: Record<string, Record<string, Request>> = {
  addresses: {
    "create a Service": (client, pick) =>
      client.create(services, {
        metadata: serviceName(pick),
        spec: { type: "NodePort", clusterIP: pick("10.96.0.50", "10.96.0.51"), ports: portsOf(pick) },
      }),
    "change a node port": (client, pick) =>
      client.patch(services, serviceName(pick), { type: "merge", body: { spec: { ports: portsOf(pick) } } }),
    "delete a Service": (client, pick) => client.delete(services, serviceName(pick)),
  },
  quota: {
    "create a Secret": (client, pick) => client.create(secrets, { metadata: secretName(pick) }),
    "delete a Secret": (client, pick) => client.delete(secrets, secretName(pick)),
  },
  parents: {
    "create a Widget": (client, pick) =>
      client.create(widgets, { apiVersion: widgets.apiVersion, kind: "Widget", metadata: serviceName(pick) }),
    "create a Secret": (client) => client.create(secrets, { metadata: { generateName: "s-", namespace: "passing" } }),
    "delete the namespace": (client) => client.delete(namespaces, { name: "passing" }),
    "create the namespace": (client) => client.create(namespaces, { metadata: { name: "passing" } }),
    "delete the definition": (client) => client.delete(customResourceDefinitions, widgetDefinition.metadata),
    "create the definition": (client) => client.create(customResourceDefinitions, widgetDefinition),
  },
  leadership: {
    "create a Job": (client) =>
      client.create(jobs, {
        metadata: { generateName: "j-", namespace: "default" },
        spec: {
          parallelism: 3,
          template: { spec: { restartPolicy: "Never", containers: [{ name: "main", image: "app:1" }] } },
        },
      }),
  },
};

/** Picks a theme, and returns a function that sends one of its requests. */
export function requestsOf(random: Random): (client: Client) => { what: string; sent: Promise<unknown> } {
  const pick = <T>(...choices: T[]) => choices[random.below(choices.length)];
  const requests = Object.entries(pick(...Object.values(themes)));
  return (client) => {
    const [what, send] = pick(...requests);
    return { what, sent: send(client, pick) };
  };
}
