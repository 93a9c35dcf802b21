import { Resolver } from "node:dns/promises";
import { expect, test } from "vitest";
import { createAuthority, issueServerCertificate } from "../../src/server/tls/certificates.ts";
import { eventually, NODE_IP } from "./host.ts";
import { nodeProgram, object, pod, service, webServer, workspace } from "./workspace.ts";

export function networkTests() {
  test("Services reach ready pods only, by cluster address, node port and name", async () => {
    const { apply, get, ready, shell } = await workspace("services");
    const alias = object("v1", "Service", "alias", { spec: { type: "ExternalName", externalName: "outside.test" } });
    const ports = [{ name: "http", port: 80, targetPort: 8080 }];
    await apply(
      pod("web", { containers: [webServer()] }),
      service("web", { type: "NodePort", sessionAffinity: "ClientIP", ports }),
      alias,
    );
    await ready("web");
    const { spec } = await get("service/web");
    const page = async (address) => (await fetch(`http://${address}`, { headers: { connection: "close" } })).text();
    await eventually(async () => expect(await page(spec.clusterIP)).toBe("v1\n"));
    expect(await page(`${NODE_IP}:${spec.ports[0].nodePort}`)).toBe("v1\n");
    expect(await shell("web", "wget -qO- http://web.services")).toBe("v1\n");

    const resolver = new Resolver();
    resolver.setServers(["10.96.0.10"]);
    expect(await resolver.resolveSrv("_http._tcp.web.services.svc.cluster.local")).toMatchObject([
      { name: "web.services.svc.cluster.local", port: 80 },
    ]);
    await expect(resolver.resolve4("none.services.svc.cluster.local")).rejects.toMatchObject({ code: "ENOTFOUND" });
    expect(await resolver.resolve4("alias.services.svc.cluster.local")).toEqual(["192.0.2.7"]);
    expect(await shell("web", "nslookup -type=a outside.test")).toContain("192.0.2.7");

    await shell("web", "rm /www/index.html");
    await eventually(() => expect(page(spec.clusterIP)).rejects.toMatchObject({ cause: { code: "ECONNREFUSED" } }));
  });

  test("a pod calls the API with its own token, and the API calls a webhook in a pod", async () => {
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
    await eventually(() => expect(apply(guarded)).rejects.toThrow("denied the request: says the pod"));
    await eventually(async () => expect(await kubectl("logs guard")).toContain("system:serviceaccount:hooks:default"));
  });
}
