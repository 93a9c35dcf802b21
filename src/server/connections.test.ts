import { once } from "node:events";
import { connect as connectHttp2 } from "node:http2";
import { connect } from "node:tls";
import { expect, onTestFinished, test } from "vitest";
import { identity } from "../../test/support/cluster.ts";
import { defaultTimeouts } from "./connections.ts";
import { textResponse } from "./http.ts";
import { listen } from "./listener.ts";

const host = "127.0.0.1";
const ca = identity.serving.caBundle;
const get = (path, headers = "") => `GET ${path} HTTP/1.1\r\nHost: wherry\r\n${headers}\r\n`;
const closed = (emitter) => new Promise((resolve) => emitter.on("close", resolve));

async function* silence(signal) {
  await once(signal, "abort");
  yield "";
}

/** A watch that ends while its client is not reading. */
function endedWatch() {
  async function* body() {
    yield "x".repeat(2 ** 25);
  }
  return { status: 200, headers: {}, body: body(), ended: AbortSignal.timeout(200) };
}

/** A listener that is impatient in one respect. `abandoned` has the paths of the replies that have been closed. */
async function impatient(timeouts) {
  const faults = [];
  const abandoned = [];
  const { port, serve, close } = await listen({
    host,
    port: 0,
    serverKeys: identity.serving.keyPairFor([host]),
    clientCAs: ca,
    reportError: (_, error) => faults.push(error),
    timeouts: { ...defaultTimeouts, ...timeouts },
  });
  onTestFinished(async () => {
    await close();
    expect(faults).toEqual([]);
  });
  serve(async ({ path, signal, readBody }) => {
    signal().addEventListener("abort", () => abandoned.push(path));
    if (path === "/watch") return { status: 200, headers: {}, body: silence(signal()) };
    if (path === "/ended") return endedWatch();
    if (path === "/list") return { status: 200, headers: {}, body: Array(1_000).fill("x".repeat(2 ** 16)) };
    if (path === "/large") return textResponse(200, "x".repeat(2 ** 25));
    return readBody().then(
      () => textResponse(200, "ok"),
      ({ code, message }) => textResponse(code, message),
    );
  });
  const http1 = (text) => {
    const socket = connect({ host, port, ca }).on("error", () => {});
    socket.write(text);
    return socket;
  };
  const http2 = (path = undefined) => {
    const session = connectHttp2(`https://${host}:${port}`, { ca }).on("error", () => {});
    if (path) session.request({ ":path": path }).on("error", () => {});
    return session;
  };
  return { http1, http2, abandoned };
}

test("a connection that never finishes a request's head is closed, however it trickles", async () => {
  const { http1, http2 } = await impatient({ firstRequestMs: 200 });
  const trickling = http1("GET / HTTP/1.1\r\n").resume();
  const silent = http2();
  const trickle = setInterval(() => trickling.write("a: b\r\n"), 20);
  onTestFinished(() => clearInterval(trickle));
  await Promise.all([closed(trickling), closed(silent)]);
  expect([trickling.destroyed, silent.destroyed]).toEqual([true, true]);
}, 25_000);

test("an idle connection is closed, and one with a quiet watch is not", async () => {
  const { http1, http2, abandoned } = await impatient({ firstRequestMs: 1_500, nextRequestMs: 100 });
  await Promise.all([once(http1(get("/watch")), "data"), once(http2("/watch"), "remoteSettings")]);
  const idle = http2();
  idle.request({ ":path": "/" }).resume();
  // The last began after the watches, and is closed only once they would have been.
  await Promise.all([closed(http1(get("/")).resume()), closed(idle), closed(http2())]);
  expect(abandoned).toEqual(["/", "/"]);
});

test("a body that does not arrive is answered with 408", async () => {
  const { http1 } = await impatient({ bodyMs: 100 });
  const [answer] = await once(http1("POST / HTTP/1.1\r\nHost: wherry\r\nContent-Length: 9\r\n\r\n{"), "data");
  expect(String(answer)).toMatch(/^HTTP\/1.1 408 /);
});

test("a reply that nobody reads is given up", async () => {
  const { http1, http2, abandoned } = await impatient({ replyMs: 100 });
  for (const path of ["/list", "/large", "/ended"]) {
    http1(get(path));
    http2(path);
  }
  await expect
    .poll(() => abandoned.toSorted(), { timeout: 30_000 })
    .toEqual(["/ended", "/ended", "/large", "/large", "/list", "/list"]);
});

test("an upgrade behind an unfinished request ends only its own connection", async () => {
  const { http1 } = await impatient({});
  await closed(http1(get("/watch") + get("/", "Connection: Upgrade\r\nUpgrade: websocket\r\n")).resume());
  expect(String(await once(http1(get("/")), "data"))).toMatch(/^HTTP\/1.1 200 /);
});
