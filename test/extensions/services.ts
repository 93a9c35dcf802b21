// Webhooks whose Service cannot be resolved. No case has an address that the reference would dial.
import { configMaps, services, validatingWebhookConfigurations } from "../../src/model/generated/resources.ts";
import { instance, NAMESPACE, wordsOf } from "./support.ts";

const cases = {
  missing: ["missing", "Fail"],
  "missing-ignored": ["missing", "Ignore"],
  "other-port": ["plain", "Fail"],
};

export async function ask({ client, note, install, settle }) {
  await install(services, instance(services, "plain", { spec: { ports: [{ port: 80 }] } }));
  const webhooks = Object.entries(cases).map(([label, [name, failurePolicy]]) => ({
    name: `${label}.example.com`,
    clientConfig: { service: { namespace: NAMESPACE, name, path: "/check" } },
    failurePolicy,
    sideEffects: "None",
    admissionReviewVersions: ["v1"],
    objectSelector: { matchLabels: { service: label } },
    rules: [{ operations: ["CREATE"], apiGroups: [""], apiVersions: ["v1"], resources: ["configmaps"] }],
  }));
  await install(validatingWebhookConfigurations, { metadata: { name: `${NAMESPACE}-services` }, webhooks });
  await settle();
  for (const label of Object.keys(cases)) {
    const draft = instance(configMaps, label, { metadata: { labels: { service: label } } });
    note(label, await client.create(configMaps, draft, { dryRun: true }).then(() => "allowed", wordsOf));
  }
}
