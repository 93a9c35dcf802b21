// Whatever a cluster has accepted, the next start and a copy of it must hold too.
import { expect, test } from "vitest";
import { applyManifests } from "../src/manifests/apply.ts";
import { parseManifests } from "../src/manifests/index.ts";
import { seededRandom } from "../src/model/interfaces/random.ts";
import { LocalStore } from "../src/store/local-store.ts";
import { readSeeds } from "./compat/differential/trials.ts";
import { definition, GROUP, object, open, version } from "./extensions/support.ts";
import { startCluster } from "./support/cluster.ts";
import { scratchFolder } from "./support/folders.ts";
import { startServed } from "./support/served.ts";

const NAMESPACE = "differential";
const service = { namespace: NAMESPACE, name: "hook" };
const conversion = { strategy: "Webhook", webhook: { conversionReviewVersions: ["v1"], clientConfig: { service } } };
const versions = ["v1", "v2"].map((name) => version(name, object({}, open)));
const custom = (kind) => ({ apiVersion: `${GROUP}/v1`, kind, metadata: { name: "a" }, spec: { size: 1 } });

/** Objects that change what the API server itself does, and so are read as it starts. */
const extensions = [
  [definition("Converted", versions, { conversion }), custom("Converted")],
  [definition("Plain", versions), custom("Plain")],
  [definition("Unserved", [version("v1", object({}, open), { served: false })])],
  [
    {
      apiVersion: "apiregistration.k8s.io/v1",
      kind: "APIService",
      metadata: { name: "v1.far.example.com" },
      spec: { group: "far.example.com", version: "v1", groupPriorityMinimum: 1, versionPriority: 1, service },
    },
  ],
  [
    {
      apiVersion: "admissionregistration.k8s.io/v1",
      kind: "ValidatingWebhookConfiguration",
      metadata: { name: "everything" },
      webhooks: [
        {
          name: "everything.example.com",
          clientConfig: { service },
          rules: [{ operations: ["*"], apiGroups: ["*"], apiVersions: ["*"], resources: ["*/*"] }],
          sideEffects: "None",
          admissionReviewVersions: ["v1"],
        },
      ],
    },
  ],
];

const uidsIn = ({ objects }) => [...objects.values()].flat().map(({ metadata }) => metadata.uid);
const quiet = { nodes: 0, addons: false, controllers: ["none"], reportError() {} };

test.for([1, 2, 3, 4, 5, 6])("the mix of seed %i is there after a restart, and in a copy", async (seed) => {
  const random = seededRandom(seed);
  const dataFolder = scratchFolder();
  const first = await startServed({ ...quiet, dataFolder });
  // The first seed has every extension.
  const chosen = [
    ...readSeeds().filter(() => random.below(2)),
    ...extensions.filter(() => seed === 1 || random.below(2)).flat(),
  ];
  const inputs = [{ apiVersion: "v1", kind: "Namespace", metadata: { name: NAMESPACE } }, ...chosen];
  const manifests = inputs.flatMap((input) => parseManifests(JSON.stringify(input), "mix"));
  const accepted = (await applyManifests(first.client, manifests, NAMESPACE)).flatMap((result) => result.object ?? []);
  expect(accepted.length).toBeGreaterThan(10);
  await first.stop();
  const before = await first.store.snapshot();

  const second = await startServed({ ...quiet, dataFolder });
  expect(uidsIn(await second.store.snapshot())).toEqual(expect.arrayContaining(uidsIn(before)));
  for (const { apiVersion, kind, metadata, spec } of accepted) {
    const { resource } = second.api.registry
      .all()
      .find((each) => each.resource.apiVersion === apiVersion && each.resource.kind === kind);
    const again = await second.client.get(resource, metadata);
    expect([again.metadata.uid, again.spec]).toEqual([metadata.uid, spec]);
  }

  const store = new LocalStore();
  await store.load(before);
  // The copy has another clock, by which an event may be old.
  await startCluster({ ...quiet, store, isCopy: true, expiresEvents: false });
  expect(uidsIn(await store.snapshot())).toEqual(expect.arrayContaining(uidsIn(before)));
});
