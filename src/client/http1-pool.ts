// HTTP/1.1 connections to one server, direct or through a proxy. The libraries are loaded on first use.
import { once } from "node:events";
import type { Agent, ClientRequest, IncomingMessage } from "node:http";
import type { RequestOptions } from "node:https";
import { type ConnectionOptions, checkServerIdentity } from "node:tls";
import type { Clock } from "../model/interfaces/clock.ts";
import { hostOf } from "./proxy.ts";

export type ClientTls = Pick<
  ConnectionOptions,
  "ca" | "allowPartialTrustChain" | "checkServerIdentity" | "cert" | "key" | "rejectUnauthorized" | "servername"
>;

export interface Http1Target {
  readonly server: string;
  readonly tls: ClientTls;
  readonly proxy?: URL | undefined;
}

const TUNNEL_TIMEOUT_MS = 30_000;

async function createAgent({ proxy, tls }: Http1Target, maxSockets: number, signal: AbortSignal): Promise<Agent> {
  const options = { keepAlive: true, maxSockets };
  if (!proxy) return new (await import("node:https")).Agent(options);
  if (proxy.protocol.startsWith("socks")) {
    // With socks5h the proxy resolves the server's name, as it does for kubectl.
    const url = proxy.href.replace(/^socks5:/, "socks5h:");
    return new (await import("socks-proxy-agent")).SocksProxyAgent(url, { ...options, socketOptions: { signal } });
  }
  // kubectl verifies an https proxy against the cluster's CAs.
  const { ca, allowPartialTrustChain, rejectUnauthorized } = tls;
  const { HttpsProxyAgent } = await import("https-proxy-agent");
  return new HttpsProxyAgent(proxy, { ...options, ca, allowPartialTrustChain, rejectUnauthorized, signal });
}

/** The agent would hand on a proxy's refusal as if the server had answered, and would wait for a silent one for ever. */
function watchTunnel(request: ClientRequest, { host }: URL, clock: Clock): void {
  const fail = (problem: string) => {
    request.emit("error", new Error(`the proxy ${host} ${problem}`));
    request.destroy();
  };
  const cancelTimeout = clock.at(clock.now() + TUNNEL_TIMEOUT_MS, () => fail("does not answer"));
  request.once("socket", cancelTimeout).once("error", cancelTimeout);
  request.once("proxyConnect", ({ statusCode, statusText }: { statusCode: number; statusText: string }) => {
    if (statusCode !== 200) fail(`answered ${statusCode} ${statusText}`);
  });
}

export class Http1Pool {
  readonly #target: Http1Target;
  readonly #agent: Promise<Agent>;
  readonly #clock: Clock;
  readonly #closed: AbortSignal;

  /** The pool ends its connections when `closed` aborts. */
  constructor(target: Http1Target, maxSockets: number, clock: Clock, closed: AbortSignal) {
    this.#clock = clock;
    this.#target = target;
    this.#closed = closed;
    this.#agent = createAgent(target, maxSockets, closed);
    closed.addEventListener("abort", async () => (await this.#agent).destroy());
  }

  /** Resolves once the response's headers have come. `options.timeout` limits how long the server may be silent. */
  async request(options: RequestOptions, body: string | undefined): Promise<IncomingMessage> {
    const [https, agent] = await Promise.all([import("node:https"), this.#agent]);
    this.#closed.throwIfAborted();
    const { server, tls, proxy } = this.#target;
    // In a tunnel, Node would check the certificate against the proxy's name if the server's is an IP address.
    const name = tls.servername ?? hostOf(new URL(server));
    const check = tls.checkServerIdentity ?? checkServerIdentity;
    const request = https.request(server, {
      ...tls,
      ...options,
      agent,
      checkServerIdentity: (_, certificate) => check(name, certificate),
    });
    request.on("timeout", () => request.destroy(new Error("the request timed out")));
    if (proxy) watchTunnel(request, proxy, this.#clock);
    // An error after the headers also fails the body, so its reader gets it from there.
    request.on("error", () => {});
    // With a string as the body, Node would encode the headers as UTF-8 a second time.
    const [response] = await once(request.end(body && Buffer.from(body)), "response");
    return response;
  }
}
