import { Resolver } from "node:dns/promises";
import { expect, test } from "vitest";
import { callsBothWays } from "./guard.ts";
import { eventually, NODE_IP } from "./host.ts";
import { object, pod, service, webServer, workspace } from "./workspace.ts";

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
    // Vitest would charge a failed attempt of `rejects` to whichever concurrent test ends meanwhile.
    const outcome = () => page(spec.clusterIP).catch(({ cause }) => cause?.code);
    await eventually(async () => expect(await outcome()).toBe("ECONNREFUSED"));
  });

  test("a pod calls the API with its own token, and the API calls a webhook in a pod", callsBothWays);
}
