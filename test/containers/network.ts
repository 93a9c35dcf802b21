import { Resolver } from "node:dns/promises";
import { expect, test } from "vitest";
import { callsBothWays } from "./guard.ts";
import { eventually, NODE_IP } from "./host.ts";
import { enforcesPolicies } from "./policies.ts";
import { proxies } from "./proxies.ts";
import { object, pod, service, webServer, workspace } from "./workspace.ts";

const page = async (address) => (await fetch(`http://${address}`, { headers: { connection: "close" } })).text();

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
    // Vitest would charge a failed attempt of `rejects` to whichever concurrent test ends meanwhile.
    const outcome = () => page(spec.clusterIP).catch(({ cause }) => cause?.code);
    await eventually(async () => expect(await outcome()).toBe("ECONNREFUSED"));
  });

  test("a draining pod gets connections only while no other is ready", async () => {
    const { apply, get, kubectl, ready } = await workspace("draining");
    const member = (name) => ({
      ...pod(name, {
        containers: [webServer({ command: ["sh", "-c", `echo ${name} >/index.html; exec httpd -fp 8080`] })],
      }),
      metadata: { name, labels: { app: "web" } },
    });
    await apply(member("old"), service("web", { ports: [{ port: 80, targetPort: 8080 }] }));
    await ready("old");
    await kubectl("delete pod old --wait=false --grace-period=120");
    const { clusterIP } = (await get("service/web")).spec;
    await eventually(async () =>
      expect((await get("endpointslices")).items[0].endpoints[0].conditions.ready).toBe(false),
    );
    // The rules have followed the slice once they have a Service that came later.
    await apply(service("later", { selector: { app: "web" }, ports: [{ port: 80, targetPort: 8080 }] }));
    const later = (await get("service/later")).spec.clusterIP;
    await eventually(async () => expect(await page(later)).toBe("old\n"));
    expect(await page(clusterIP)).toBe("old\n");
    await apply(member("new"));
    const pages = () => Promise.all(Array.from({ length: 12 }, () => page(clusterIP)));
    await eventually(async () => expect(new Set(await pages())).toEqual(new Set(["new\n"])));
    await kubectl("delete pods --all --force");
  });

  test("the API proxies to pods, Services and the node", () => proxies());

  test("NetworkPolicies decide who reaches whom", () => enforcesPolicies());

  test("the Service kubernetes has the node's relay as its endpoint", async () => {
    const { get } = await workspace("default");
    expect((await get("endpoints/kubernetes")).subsets[0].addresses).toEqual([{ ip: "10.42.0.1" }]);
    expect((await get("endpointslice/kubernetes")).endpoints[0].addresses).toEqual(["10.42.0.1"]);
  });

  test("a pod calls the API with its own token, and the API calls a webhook in a pod", callsBothWays);
}
