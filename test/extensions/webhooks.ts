import {
  configMaps,
  horizontalPodAutoscalers,
  mutatingWebhookConfigurations,
  selfSubjectReviews,
  validatingWebhookConfigurations,
} from "../../src/model/generated/resources.ts";
import { defineResource } from "../../src/model/meta/resource.ts";
import { instance, NAMESPACE, reviewed, startServer, wordsOf } from "./support.ts";

const patching = (...operations) => ({
  allowed: true,
  patchType: "JSONPatch",
  patch: btoa(JSON.stringify(operations)),
});
const appending =
  (letter) =>
  ({ object }) =>
    patching({ op: "add", path: "/data/trail", value: object.data.trail + letter });

const answers = {
  a: appending("a"),
  b: appending("b"),
  allow: () => ({ allowed: true, warnings: ["take care"] }),
  deny: () => ({ allowed: false, status: { code: 403, reason: "Forbidden", message: "not today" } }),
  mute: () => ({ allowed: false }),
  stranger: () => ({ allowed: true, uid: "other" }),
  untyped: () => ({ ...patching(), patchType: undefined }),
  raise: () => patching({ op: "add", path: "/spec/targetCPUUtilizationPercentage", value: 55 }),
  astray: () => patching({ op: "remove", path: "/nothing" }),
};

/** The mutating and the validating webhooks for ConfigMaps that have each label. */
const cases = {
  "in-order": [[["a"], ["b"]], [["allow"]]],
  reinvoked: [[["a", { reinvocationPolicy: "IfNeeded" }], ["b"]]],
  "last-word": [[["a"], ["b", { reinvocationPolicy: "IfNeeded" }]]],
  older: [[["a", { admissionReviewVersions: ["v9", "v1beta1"] }]]],
  conditional: [
    [
      ["a", { matchConditions: [{ name: "c", expression: "object.data.trail == 'x'" }] }],
      ["b", { matchConditions: [{ name: "c", expression: "request.dryRun" }] }],
    ],
  ],
  "broken-condition": [[], [["allow", { matchConditions: [{ name: "c", expression: "object.nothing == 1" }] }]]],
  denied: [[], [["deny"]]],
  "denied-early": [[["deny"]]],
  mute: [[], [["mute"]]],
  "patch-from-validating": [[], [["a"]]],
  untyped: [[["untyped"]]],
  stranger: [[["stranger"]]],
  astray: [[["astray", { failurePolicy: "Ignore" }]]],
  failing: [[], [["fail"]]],
  ignored: [[["fail", { failurePolicy: "Ignore" }], ["b"]]],
  slow: [[], [["slow", { timeoutSeconds: 1 }]]],
  review: [
    [],
    [
      [
        "deny",
        {
          objectSelector: {},
          rules: [
            {
              operations: ["*"],
              apiGroups: ["authentication.k8s.io"],
              apiVersions: ["*"],
              resources: ["selfsubjectreviews"],
            },
          ],
        },
      ],
    ],
  ],
  seen: [[], [["allow", { rules: [{ operations: ["*"], apiGroups: ["*"], apiVersions: ["*"], resources: ["*"] }] }]]],
  equivalent: [
    [["raise", { rules: [{ operations: ["*"], apiGroups: ["autoscaling"], apiVersions: ["v1"], resources: ["*"] }] }]],
  ],
};

/** The detail of a transport's or a patch's failure is in Go's words there and in ours here. */
const outline = (error) =>
  wordsOf(error).map((part) =>
    String(part).replace(/(failed to call webhook|response\.uid|occurred: (?!failed calling)).*/, "$1"),
  );

export async function ask({ client, note, install, settle }) {
  const requests = [];
  const server = await startServer((path, review) => {
    requests.push(review.request);
    if (path === "/slow") return new Promise(() => {});
    return path === "/fail" ? 500 : reviewed(review, answers[path.slice(1)](review.request));
  });
  for (const [side, resource] of [mutatingWebhookConfigurations, validatingWebhookConfigurations].entries()) {
    const webhooks = Object.entries(cases).flatMap(([label, sides]) =>
      (sides[side] ?? []).map(([path, rest]) => ({
        name: `${path}.${label}.example.com`,
        clientConfig: server.at(`/${path}`),
        sideEffects: "None",
        admissionReviewVersions: ["v1"],
        namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": NAMESPACE } },
        objectSelector: { matchLabels: { hook: label } },
        rules: [{ operations: ["CREATE"], apiGroups: [""], apiVersions: ["v1"], resources: ["configmaps"] }],
        ...rest,
      })),
    );
    await install(resource, { metadata: { name: NAMESPACE }, webhooks });
  }
  await settle();

  const labelled = (resource, label, rest) =>
    instance(resource, label, { metadata: { labels: { hook: label } }, ...rest });
  for (const label of Object.keys(cases)) {
    const warnings = [];
    const options = { dryRun: true, onWarning: (text) => warnings.push(text) };
    const created = client.create(configMaps, labelled(configMaps, label, { data: { trail: "" } }), options);
    note(label, await created.then(({ data }) => [data.trail, ...warnings], outline));
  }

  note("a review", await client.create(selfSubjectReviews, { metadata: {} }).then(() => "answered", wordsOf));

  requests.length = 0;
  const { metadata } = await client.create(configMaps, labelled(configMaps, "seen"));
  await client.patch(configMaps, metadata, { type: "merge", body: { metadata: { labels: null } } });
  await client.patch(configMaps, metadata, { type: "merge", body: { metadata: { labels: { hook: "seen" } } } });
  await client.delete(configMaps, metadata, { propagationPolicy: "Background" });
  const v2 = defineResource({ ...horizontalPodAutoscalers, version: "v2" });
  const spec = { scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "a" }, maxReplicas: 2 };
  note("converted", (await client.create(v2, labelled(v2, "equivalent", { spec }), { dryRun: true })).spec.metrics);
  note(
    "requests",
    requests.map(({ uid: _, userInfo: __, object, oldObject, ...rest }) => [
      rest,
      object?.apiVersion,
      oldObject?.apiVersion,
    ]),
  );
}
