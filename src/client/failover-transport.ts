import { setMaxListeners } from "node:events";
import type { SecureClientSessionOptions } from "node:http2";
import type { ConfigMap } from "../model/generated/types.ts";
import { sleep } from "../model/interfaces/clock.ts";
import type { Environment } from "../model/interfaces/environment.ts";
import { serverList } from "../model/kinds/joining.ts";
import { StatusError } from "../model/meta/errors.ts";
import type { Json } from "../model/values/json.ts";
import { type Exchange, HttpTransport } from "./http-transport.ts";

const PROBE_PAUSE_MS = 2_000;
const PROBE_TIMEOUT_MS = 4_000;
const SERVERS_MAX = 16;
const probePath = `/api/v1/namespaces/${serverList.namespace}/configmaps/${serverList.name}`;

export interface FailoverOptions {
  /** The URLs of the cluster's servers, with the one most likely to answer first. */
  readonly servers: readonly string[];
  readonly tls: SecureClientSessionOptions;
  readonly environment: Environment;
  /** Called with all known servers whenever a new one is discovered. */
  onServers(servers: readonly string[]): void;
  /** Called when requests move to another server, and with undefined when no server answers. */
  onSwitch(server: string | undefined): void;
}

interface Link {
  readonly server: string;
  readonly transport: HttpTransport;
  close(): void;
}

/** Sends requests to one of a cluster's servers, and moves to another when that one cannot reach the store. */
export class FailoverTransport {
  readonly #options: FailoverOptions;
  readonly #links = new Set<Link>();
  #tls: SecureClientSessionOptions;
  #servers: readonly string[];
  #link: Link | undefined;
  #announced: string | undefined = "";
  /** Resolves once a server has answered. */
  readonly connected: Promise<void>;

  constructor(options: FailoverOptions) {
    this.#options = options;
    this.#tls = options.tls;
    this.#servers = options.servers;
    options.environment.signal.addEventListener("abort", () => this.#keepOnly(undefined));
    this.connected = new Promise((resolve) => void this.#monitor(resolve));
  }

  get server(): string | undefined {
    return this.#link?.server;
  }

  async send<T>(exchange: Exchange): Promise<T> {
    return this.#transport.send(exchange);
  }

  async stream(exchange: Exchange, onValue: (value: Json) => void): Promise<void> {
    return this.#transport.stream(exchange, onValue);
  }

  /** Connects again with another certificate. Watches end, and are resumed by their informers. */
  useCredentials(tls: SecureClientSessionOptions): void {
    this.#tls = tls;
    if (this.#link) this.#keepOnly(this.#connect(this.#link.server));
  }

  get #transport(): HttpTransport {
    if (!this.#link) throw new StatusError(503, "ServiceUnavailable", "no server answers");
    return this.#link.transport;
  }

  async #monitor(onConnected: () => void): Promise<void> {
    const { clock, signal } = this.#options.environment;
    for (; !signal.aborted; await sleep(clock, PROBE_PAUSE_MS, signal)) {
      if (this.#link && (await this.#probe(this.#link).catch(() => undefined))) continue;
      this.#keepOnly(undefined);
      if (signal.aborted) return;
      const probes = this.#servers.map((server) => this.#probe(this.#connect(server)));
      const link = await Promise.any(probes).catch(() => undefined);
      if (signal.aborted) return;
      this.#keepOnly(link);
      if (link?.server !== this.#announced) this.#options.onSwitch(link?.server);
      this.#announced = link?.server;
      if (link) onConnected();
    }
  }

  /** Reads the list of servers. The read is consistent, so it fails on a server that is cut off from etcd. */
  async #probe(link: Link): Promise<Link> {
    const exchange = { method: "GET", path: probePath, signal: AbortSignal.timeout(PROBE_TIMEOUT_MS) };
    const list = await link.transport.send<ConfigMap>(exchange).catch((error: StatusError) => {
      if (error.code >= 500) throw error;
    });
    const listed = Object.values(list?.data ?? {}).filter((url) => url.startsWith("https://") && URL.canParse(url));
    if (listed.slice(0, SERVERS_MAX).some((url) => !this.#servers.includes(url))) {
      this.#servers = [...new Set([...listed, ...this.#servers])].slice(0, SERVERS_MAX);
      this.#options.onServers(this.#servers);
    }
    return link;
  }

  #connect(server: string): Link {
    // Aborting ends a socket that is still connecting. Closing the transport alone would wait for it.
    const socket = new AbortController();
    // Until the next probe, each request to a server that has died tries a socket of its own.
    setMaxListeners(0, socket.signal);
    const tls = { ...this.#tls, signal: socket.signal };
    const transport = new HttpTransport({ server, tls }, this.#options.environment.clock);
    const close = () => {
      transport.close();
      socket.abort();
    };
    const link = { server, transport, close };
    this.#links.add(link);
    return link;
  }

  #keepOnly(link: Link | undefined): void {
    this.#link = link;
    for (const other of this.#links) if (other !== link && this.#links.delete(other)) other.close();
  }
}
