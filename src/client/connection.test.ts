// A kubeconfig's settings, followed all the way to a server.
import { once } from "node:events";
import { rmSync, writeFileSync } from "node:fs";
import { createServer as createHttpServer } from "node:http";
import { createSecureServer } from "node:http2";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { scratchFolder } from "../../test/support/folders.ts";
import { startServed } from "../../test/support/served.ts";
import { createAuthority, issueServerCertificate } from "../pki/certificates.ts";
import { realClock } from "../time/real-clock.ts";
import { HttpTransport } from "./http-transport.ts";
import { readKubeconfig } from "./kubeconfig.ts";

afterEach(() => vi.unstubAllEnvs());

const authority = createAuthority();
const serverKeys = issueServerCertificate(authority, ["127.0.0.1", "localhost", "api.invalid"]);
const trusting = (pem) => ({ "certificate-authority-data": btoa(pem) });
const get = { method: "GET", path: "/" };

async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return server.address().port;
}

/** By default the server answers with the request's headers. */
function startServer(answer = (request, response) => response.end(`${JSON.stringify(request.headers)}\n`)) {
  return listen(createSecureServer({ ...serverKeys, allowHTTP1: true }, answer));
}

async function transportFor(cluster, user = {}, { clock = realClock, usesHttp1 = false } = {}) {
  const path = join(scratchFolder(), "config");
  const config = {
    "current-context": "x",
    contexts: [{ name: "x", context: { cluster: "c", user: "u" } }],
    clusters: [{ name: "c", cluster }],
    users: [{ name: "u", user }],
  };
  writeFileSync(path, JSON.stringify(config));
  const transport = new HttpTransport({ ...(await readKubeconfig(path)), usesHttp1 }, clock);
  onTestFinished(() => transport.close());
  return transport;
}

const clusterAt = (port) => ({ server: `https://127.0.0.1:${port}`, ...trusting(authority.cert) });

function relay(socket, port) {
  const onward = connect(port, "127.0.0.1").on("error", () => socket.destroy());
  socket
    .on("error", () => onward.destroy())
    .pipe(onward)
    .pipe(socket);
}

/** A proxy that records what it is asked for, and leads every tunnel to one port of loopback. */
async function startProxy(port, status = "200 OK") {
  const tunnels = [];
  const proxy = createHttpServer().on("connect", ({ url, headers }, socket) => {
    tunnels.push([url, headers["proxy-authorization"]]);
    socket.write(`HTTP/1.1 ${status}\r\n\r\n`);
    relay(socket, port);
  });
  return { tunnels, host: `127.0.0.1:${await listen(proxy)}` };
}

test.for([false, true])("as impersonates, with groups, uid and extra (HTTP/1.1: %s)", async (usesHttp1) => {
  const { clusters, users } = JSON.parse((await startServed()).kubeconfig);
  const extra = { "example.com/scope (a)": ["read", "write"] };
  const user = { ...users[0].user, as: "zoë", "as-uid": "7", "as-groups": ["dev", "ops"], "as-user-extra": extra };
  const transport = await transportFor(clusters[0].cluster, user, { usesHttp1 });
  const review = { method: "POST", path: "/apis/authentication.k8s.io/v1/selfsubjectreviews", body: {} };
  expect((await transport.send(review)).status.userInfo).toEqual({
    username: "zoë",
    uid: "7",
    groups: ["dev", "ops", "system:authenticated"],
    extra,
  });
  await expect(transport.send({ method: "GET", path: "/api/v1/secrets" })).rejects.toMatchObject({ code: 403 });
});

test.for([
  [{}, { "as-groups": ["dev"] }, "which need as"],
  [{}, { as: "ann", "as-groups": "dev" }, "a list of strings"],
  [{}, { tokenFile: "absent" }, "absent"],
  [{ "proxy-url": "ftp://ann:hunter2@127.0.0.1" }, {}, /proxy-url must be an http, https or socks5 URL$/],
])("a kubeconfig with %j and %j is refused", async ([cluster, user, message]) => {
  await expect(transportFor({ ...clusterAt(1), ...cluster }, user)).rejects.toThrow(message);
});

test("tokenFile beats token, and is read again after a minute", async () => {
  const tokenFile = join(scratchFolder(), "token");
  let nowMs = 0;
  const clock = { ...realClock, now: () => nowMs };
  const transport = await transportFor(clusterAt(await startServer()), { token: "inline", tokenFile }, { clock });
  const sentAfterMinute = async () => {
    nowMs += 60_000;
    return (await transport.send(get)).authorization;
  };
  expect(await sentAfterMinute()).toBe("Bearer inline");
  for (const token of ["first", "second"]) {
    writeFileSync(tokenFile, `${token}\n`);
    expect(await sentAfterMinute()).toBe(`Bearer ${token}`);
  }
  rmSync(tokenFile);
  expect(await sentAfterMinute()).toBe("Bearer second");
});

test.for([false, true])("the CA bundle may be the server's own certificate (HTTP/1.1: %s)", async (usesHttp1) => {
  const cluster = clusterAt(await startServer());
  const sendTrusting = async (pem) =>
    (await transportFor({ ...cluster, ...trusting(pem) }, {}, { usesHttp1 })).send(get);
  expect(await sendTrusting(serverKeys.cert)).toMatchObject({ "user-agent": "wherry" });
  await expect(sendTrusting(issueServerCertificate(authority, ["127.0.0.1"]).cert)).rejects.toThrow("certificate");
});

test.for(["SSL_CERT_FILE", "SSL_CERT_DIR"])("%s is trusted only if the kubeconfig names no CA", async (name) => {
  const { server } = clusterAt(await startServer());
  const send = async (cluster) => (await transportFor(cluster)).send(get);
  await expect(send({ server })).rejects.toThrow("certificate");
  const folder = scratchFolder();
  writeFileSync(join(folder, "ca.pem"), authority.cert);
  vi.stubEnv(name, name === "SSL_CERT_DIR" ? folder : join(folder, "ca.pem"));
  expect(await send({ server })).toMatchObject({ "user-agent": "wherry" });
  await expect(send({ server, ...trusting(createAuthority().cert) })).rejects.toThrow("certificate");
});

test("proxy-url carries requests, and any number of watches", async () => {
  const open = [];
  const port = await startServer((request, response) => {
    if (request.url === "/") return response.end("{}");
    if (open.push(response) === 20) for (const each of open) each.end("1\n");
  });
  const { host, tunnels } = await startProxy(port);
  const transport = await transportFor({ ...clusterAt(1), "proxy-url": `http://ann:p%40ss@${host}` });
  expect([await transport.send(get), await transport.send(get)]).toEqual([{}, {}]);
  expect(tunnels).toEqual([["127.0.0.1:1", `Basic ${btoa("ann:p@ss")}`]]);
  const values = [];
  const watch = () => transport.stream({ method: "GET", path: "/watch" }, (value) => values.push(value));
  await Promise.all(Array.from({ length: 20 }, watch));
  expect(values).toEqual(Array(20).fill(1));
});

test("through a proxy, the certificate must be for the server's address and not for the proxy's", async () => {
  const { host } = await startProxy(await startServer());
  const transport = await transportFor({
    ...clusterAt(1),
    server: "https://127.0.0.2:1",
    "proxy-url": `http://${host}`,
  });
  await expect(transport.send(get)).rejects.toThrow("not 127.0.0.2");
});

test("a proxy's refusal is not taken for the server's", async () => {
  const { host } = await startProxy(await startServer(), "403 Forbidden");
  const transport = await transportFor({ ...clusterAt(1), "proxy-url": `http://${host}` });
  await expect(transport.send(get)).rejects.toMatchObject({
    code: 503,
    message: `https://127.0.0.1:1: the proxy ${host} answered 403 Forbidden`,
  });
});

test("a proxy that stays silent times out", async () => {
  const host = `127.0.0.1:${await listen(createServer((socket) => socket.resume()))}`;
  const at = (atMs, wake) => realClock.at(atMs - 29_950, wake);
  const clock = { now: () => realClock.now(), at };
  const transport = await transportFor({ ...clusterAt(1), "proxy-url": `http://${host}` }, {}, { clock });
  await expect(transport.send(get)).rejects.toThrow(`the proxy ${host} does not answer`);
});

test("HTTPS_PROXY is used for a server beyond loopback", async () => {
  const { host, tunnels } = await startProxy(await startServer());
  vi.stubEnv("HTTPS_PROXY", host);
  const transport = await transportFor({ ...clusterAt(1), server: "https://api.invalid" });
  expect(await transport.send(get)).toMatchObject({ host: "api.invalid" });
  expect(tunnels).toEqual([["api.invalid:443", undefined]]);
});

test("a socks5 proxy is given the server's name to resolve", async () => {
  const port = await startServer();
  const names = [];
  const proxy = createServer(async (socket) => {
    await once(socket, "data");
    socket.write(Buffer.of(5, 0));
    const [request] = await once(socket, "data");
    names.push(request.subarray(5, -2).toString());
    socket.write(Buffer.of(5, 0, 0, 1, 0, 0, 0, 0, 0, 0));
    relay(socket, port);
  });
  const cluster = {
    ...clusterAt(1),
    server: "https://localhost:1",
    "proxy-url": `socks5://127.0.0.1:${await listen(proxy)}`,
  };
  expect(await (await transportFor(cluster)).send(get)).toMatchObject({ host: "localhost:1" });
  expect(names).toEqual(["localhost"]);
});

test.for([
  { status: 429, retryAfter: "7", waitsMs: Array(9).fill(7000) },
  { status: 429, retryAfter: undefined, waitsMs: Array(9).fill(1000) },
  { status: 503, retryAfter: "2", waitsMs: Array(9).fill(2000) },
  { status: 503, retryAfter: undefined, waitsMs: [] },
  { status: 403, retryAfter: "2", waitsMs: [] },
])("a $status with Retry-After: $retryAfter", async ({ status, retryAfter, waitsMs }) => {
  const headers = retryAfter ? { "retry-after": retryAfter } : {};
  const port = await startServer((_, response) => response.writeHead(status, headers).end("no"));
  for (const usesHttp1 of [false, true]) {
    const waited = [];
    const at = (atMs, wake) => {
      waited.push(atMs);
      queueMicrotask(wake);
      return () => {};
    };
    const transport = await transportFor(clusterAt(port), {}, { clock: { now: () => 0, at }, usesHttp1 });
    await expect(transport.send(get)).rejects.toMatchObject({ code: status });
    await expect(transport.stream(get, expect.unreachable)).rejects.toMatchObject({ code: status });
    expect(waited).toEqual([...waitsMs, ...waitsMs]);
  }
});

test("a request succeeds after its wait, and closing the client ends a wait", async () => {
  const answers = [[503, { "retry-after": "0" }], [200], [503, { "retry-after": "3600" }]];
  const port = await startServer((_, response) => response.writeHead(...answers.shift()).end("{}"));
  const waits = vi.fn((atMs, wake) => realClock.at(atMs, wake));
  const transport = await transportFor(clusterAt(port), {}, { clock: { now: () => realClock.now(), at: waits } });
  expect(await transport.send(get)).toEqual({});
  const waiting = transport.send(get);
  await expect.poll(() => waits, { timeout: 20_000 }).toHaveBeenCalledTimes(2);
  transport.close();
  await expect(waiting).rejects.toThrow("the client is closed");
});
