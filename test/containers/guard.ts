// A pod that calls the API with its own token, and is a webhook that the API calls.
import { expect } from "vitest";
import { createAuthority, issueServerCertificate } from "../../src/pki/certificates.ts";
import { eventually } from "./host.ts";
import { nodeProgram, object, pod, service, workspace } from "./workspace.ts";

export async function callsBothWays() {
  const { apply, kubectl, ready } = await workspace("hooks");
  const authority = createAuthority();
  const server = `const { readFileSync: read } = require("fs"), https = require("https");
      const account = "/var/run/secrets/kubernetes.io/serviceaccount";
      const options = { ca: read(account + "/ca.crt"), headers: { authorization: "Bearer " + read(account + "/token") } };
      https.get("https://kubernetes.default.svc/api/v1/nodes", options, (answer) => require("stream/consumers").text(answer).then(console.log));
      https.createServer(${JSON.stringify(issueServerCertificate(authority, ["guard.hooks.svc"]))}, async (request, response) => {
        const { request: { uid }, ...review } = await require("stream/consumers").json(request);
        response.end(JSON.stringify({ ...review, response: { uid, allowed: false, status: { message: "says the pod" } } }));
      }).listen(8443);`;
  const readinessProbe = { tcpSocket: { port: 8443 }, periodSeconds: 1 };
  const webhook = {
    name: "guard.wherry.test",
    admissionReviewVersions: ["v1"],
    sideEffects: "None",
    objectSelector: { matchLabels: { guarded: "true" } },
    rules: [{ apiGroups: [""], apiVersions: ["v1"], resources: ["configmaps"], operations: ["CREATE"] }],
    clientConfig: { service: { namespace: "hooks", name: "guard" }, caBundle: btoa(authority.cert) },
  };
  const guarded = object("v1", "ConfigMap", "", { metadata: { name: "guarded", labels: { guarded: "true" } } });
  await apply(
    service("guard", { ports: [{ port: 443, targetPort: 8443 }] }),
    object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "guard", { webhooks: [webhook] }),
  );
  await expect(apply(guarded)).rejects.toThrow('no endpoints available for service "guard"');
  await apply(pod("guard", nodeProgram(server, { readinessProbe })));
  await ready("guard");
  const outcome = () => apply(guarded).catch(({ message }) => message);
  await eventually(async () => expect(await outcome()).toContain("denied the request: says the pod"));
  await eventually(async () => expect(await kubectl("logs guard")).toContain("system:serviceaccount:hooks:default"));
}
