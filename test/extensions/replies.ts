// What follows when a webhook redirects, asks for patience, or sends a patch that cannot be read.
import { configMaps, mutatingWebhookConfigurations } from "../../src/model/generated/resources.ts";
import { instance, NAMESPACE, reviewed, startServer, wordsOf } from "./support.ts";

const status =
  (code, headers = {}) =>
  (response) =>
    response.writeHead(code, headers).end();
const denying = (review) => reviewed(review, { allowed: false });
const encoded = (patch) => (review) => reviewed(review, { allowed: true, patchType: "JSONPatch", patch });
const patching = (text) => encoded(btoa(text));
const once = (reply) => (review, calls) => (calls === 1 ? reply : denying(review));

const replies = {
  "patch-not-base64": encoded("[{}]"),
  "patch-not-json": patching("nonsense"),
  "patch-an-object": patching("{}"),
  "patch-of-numbers": patching("[1]"),
  "patch-null": patching("null"),
  "patch-of-null": patching("[null]"),
  "patch-unknown-op": patching('[{"op":"paint","path":"/data"}]'),
  "patch-no-path": patching('[{"op":"add","value":1}]'),
  "moved-301": () => status(301, { location: "/deny" }),
  "moved-302": () => status(302, { location: "/deny" }),
  "moved-303": () => status(303, { location: "/deny" }),
  "moved-307": () => status(307, { location: "/deny" }),
  "moved-308": () => status(308, { location: "deny?a=b" }),
  "moved-nowhere": () => status(307),
  "moved-for-ever": () => status(307, { location: "/moved-for-ever" }),
  "busy-429": once(status(429, { "retry-after": "1" })),
  "busy-503": once(status(503, { "retry-after": "0" })),
  "busy-400": once(status(400, { "retry-after": "0" })),
  "busy-with-no-time": once(status(429)),
  "busy-until-a-date": once(status(429, { "retry-after": "Wed, 21 Oct 2015 07:28:00 GMT" })),
  "busy-for-ever": () => status(429, { "retry-after": "0" }),
  "busy-past-the-timeout": once(status(429, { "retry-after": "3600" })),
};

/** The detail of a failure is in Go's words there and in ours here. */
const outline = (error) =>
  wordsOf(error).map((part) =>
    String(part).replace(/(failed to call webhook|in webhook response|occurred: (?!failed calling)).*/, "$1"),
  );

export async function ask({ client, note, install, settle }) {
  let methods = [];
  const server = await startServer((path, review, { method }) => {
    methods.push(method);
    if (!review) return 405;
    return (replies[path.slice(1)] ?? denying)(review, methods.length);
  });
  const cases = Object.keys(replies).flatMap((path) =>
    ["Fail", "Ignore"].map((failurePolicy) => ({
      path,
      failurePolicy,
      label: `${path}.${failurePolicy.toLowerCase()}`,
    })),
  );
  const webhooks = cases.map(({ path, failurePolicy, label }) => ({
    name: `${label}.example.com`,
    clientConfig: server.at(`/${path}`),
    failurePolicy,
    timeoutSeconds: path === "busy-past-the-timeout" ? 1 : 10,
    sideEffects: "None",
    admissionReviewVersions: ["v1"],
    objectSelector: { matchLabels: { reply: label } },
    rules: [{ operations: ["CREATE"], apiGroups: [""], apiVersions: ["v1"], resources: ["configmaps"] }],
  }));
  await install(mutatingWebhookConfigurations, { metadata: { name: `${NAMESPACE}-replies` }, webhooks });
  await settle();
  for (const { label } of cases) {
    methods = [];
    const draft = instance(configMaps, label, { metadata: { labels: { reply: label } } });
    const outcome = await client.create(configMaps, draft, { dryRun: true }).then(() => "allowed", outline);
    note(label, [outcome, methods.join(" ")]);
  }
}
