// The `proxy` subresources, with the answers that upstream gives.
import { once } from "node:events";
import { request } from "node:https";
import { text } from "node:stream/consumers";
import { expect } from "vitest";
import { readKubeconfig } from "../../src/client/kubeconfig.ts";
import { eventually, kubeconfig } from "./host.ts";
import { nodeProgram, pod, service, workspace } from "./workspace.ts";

const server = `require("http").createServer(async (request, response) => {
    const { url, method, headers } = request;
    if (url === "/page") response.writeHead(200, { "content-type": "text/html" }).end('<a href="/a">/b</a><img src="c">');
    else if (url === "/moved") response.writeHead(302, { location: "/page" }).end();
    else response.end([method, url, headers.authorization, (await require("stream/consumers").text(request)).length].join(" "));
  }).on("upgrade", (_, socket) => socket.end("HTTP/1.1 101 OK\\r\\nconnection: upgrade\\r\\nupgrade: test\\r\\n\\r\\nswitched")).listen(8080);
  require("net").createServer((socket) => socket.on("error", () => {}).once("data", () => socket.end("no HTTP\\n"))).listen(8081);`;

export async function proxies() {
  const { apply, get, kubectl, ready } = await workspace("proxies");
  const readinessProbe = { tcpSocket: { port: 8080 }, periodSeconds: 1 };
  await apply(
    pod("web", nodeProgram(server, { ports: [{ containerPort: 8080 }], readinessProbe })),
    service("web", { ports: [{ name: "http", port: 80, targetPort: 8080 }] }),
  );
  await ready("web");
  const { server: origin, tls } = await readKubeconfig(kubeconfig);
  const send = (path, { body = undefined, ...options } = {}) =>
    request(origin + path, { ...tls, ...options }).end(body);
  async function ask(path, options = undefined) {
    const [response] = await once(send(path, options), "response");
    const body = await text(response);
    return `${response.statusCode} ${response.headers.location ?? (response.statusCode >= 500 ? JSON.parse(body).message : body)}`;
  }

  const base = "/api/v1/namespaces/proxies";
  const web = `${base}/pods/web/proxy`;
  expect(await ask(`${web}/a%2Fb/?c=d`, { headers: { authorization: "Basic secret" } })).toBe("200 GET /a%2Fb/?c=d  0");
  expect(await ask(web, { method: "PUT", body: "x".repeat(5_000_000) })).toBe("200 PUT /  5000000");
  expect(await ask(`${web}/`, { method: "OPTIONS" })).toBe("200 OPTIONS /  0");
  expect(await ask(`${web}?a=b`)).toBe(`301 ${web}/?a=b`);
  expect(await ask(`${web}/moved`)).toBe(`302 ${web}/page`);
  expect(await ask(`${web}/page`)).toBe(`200 <a href="${web}/a">/b</a><img src="c">`);
  expect(await ask(`${base}/pods/web:81/proxy/`)).toMatch(
    /^503 error trying to reach service: dial tcp .*:81: connect: connection refused$/,
  );
  expect(await ask(`${base}/pods/web:8081/proxy/`)).toMatch(/^503 error trying to reach service: Parse Error/);
  const [, socket, head] = await once(
    send(`${web}/`, { headers: { connection: "upgrade", upgrade: "test" } }),
    "upgrade",
  );
  expect(head + (await text(socket))).toBe("switched");

  await eventually(async () => expect(await ask(`${base}/services/web:http/proxy/`)).toBe("200 GET /  0"));
  expect(await ask(`${base}/services/http:web:80/proxy/`)).toBe("200 GET /  0");
  expect(await ask(`${base}/services/web/proxy/`)).toBe('503 no endpoints available for service "web"');
  expect(await ask(`${base}/services/web:81/proxy/`)).toBe('503 no service port 81 found for service "web"');

  const node = `/api/v1/nodes/${(await get("pod/web")).spec.nodeName}`;
  expect(await ask(`${node}/proxy/healthz`)).toBe("200 ok");
  expect(await ask(`${node}:1/proxy/`)).toMatch(/^503 .*:1: connect: connection refused$/);
  await eventually(async () => {
    const { pods } = JSON.parse(await kubectl(`get --raw ${node}/proxy/stats/summary`));
    expect(pods.find(({ podRef }) => podRef.namespace === "proxies").memory.workingSetBytes).toBeGreaterThan(2 ** 20);
  });
}
