import { setMaxListeners } from "node:events";
import type { SecureClientSessionOptions } from "node:http2";
import type { ConfigMap } from "../model/generated/types.ts";
import { sleep } from "../model/interfaces/clock.ts";
import type { Environment } from "../model/interfaces/environment.ts";
import { serverList } from "../model/kinds/joining.ts";
import { StatusError } from "../model/meta/errors.ts";
import type { Json } from "../model/values/json.ts";
import { HttpTransport, type JsonRequest } from "./http-transport.ts";

const PROBE_PAUSE_MS = 2_000;
const PROBE_TIMEOUT_MS = 4_000;
const SERVERS_MAX = 16;
const probePath = `/api/v1/namespaces/${serverList.namespace}/configmaps/${serverList.name}`;

export interface FailoverOptions {
  /** The URLs of the cluster's servers, with the one most likely to answer first. */
  readonly servers: readonly string[];
  readonly tls: SecureClientSessionOptions;
  readonly environment: Pick<Environment, "clock" | "signal" | "reportError">;
  /** Called with all known servers whenever a new one is discovered. */
  onServers(servers: readonly string[]): void;
  /** Called when requests move to another server, and with undefined when no server answers. */
  onSwitch(server: string | undefined): void;
}

interface ServerConnection {
  readonly server: string;
  readonly transport: HttpTransport;
  close(): void;
}

/** Sends requests to one of a cluster's servers, and moves to another when that one cannot reach the store. */
export class FailoverTransport {
  readonly #options: FailoverOptions;
  readonly #connections = new Set<ServerConnection>();
  #tls: SecureClientSessionOptions;
  #servers: readonly string[];
  #current: ServerConnection | undefined;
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
    return this.#current?.server;
  }

  async send<T>(call: JsonRequest): Promise<T> {
    return this.#transport.send(call);
  }

  async stream(call: JsonRequest, onValue: (value: Json) => void): Promise<void> {
    return this.#transport.stream(call, onValue);
  }

  /** Connects again with another certificate. Watches end, and are resumed by their informers. */
  useCredentials(tls: SecureClientSessionOptions): void {
    this.#tls = tls;
    if (this.#current) this.#keepOnly(this.#connect(this.#current.server));
  }

  get #transport(): HttpTransport {
    if (!this.#current) throw new StatusError(503, "ServiceUnavailable", "no server answers");
    return this.#current.transport;
  }

  async #monitor(onConnected: () => void): Promise<void> {
    const { clock, signal } = this.#options.environment;
    for (; !signal.aborted; await sleep(clock, PROBE_PAUSE_MS, signal)) {
      if (this.#current && (await this.#probe(this.#current).catch(() => undefined))) continue;
      this.#keepOnly(undefined);
      if (signal.aborted) return;
      const probes = this.#servers.map((server) => this.#probe(this.#connect(server)));
      const connection = await Promise.any(probes).catch(() => undefined);
      if (signal.aborted) return;
      this.#keepOnly(connection);
      if (connection?.server !== this.#announced) this.#options.onSwitch(connection?.server);
      this.#announced = connection?.server;
      if (connection) onConnected();
    }
  }

  /** Reads the list of servers. The read is consistent, so it fails on a server that is cut off from etcd. */
  async #probe(connection: ServerConnection): Promise<ServerConnection> {
    const call = { method: "GET", path: probePath, signal: AbortSignal.timeout(PROBE_TIMEOUT_MS) };
    const list = await connection.transport.send<ConfigMap>(call).catch((error: StatusError) => {
      if (error.code >= 500) throw error;
    });
    const listed = Object.values(list?.data ?? {}).filter((url) => url.startsWith("https://") && URL.canParse(url));
    if (listed.slice(0, SERVERS_MAX).some((url) => !this.#servers.includes(url))) {
      this.#servers = [...new Set([...listed, ...this.#servers])].slice(0, SERVERS_MAX);
      this.#options.onServers(this.#servers);
    }
    return connection;
  }

  #connect(server: string): ServerConnection {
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
    const connection = { server, transport, close };
    this.#connections.add(connection);
    return connection;
  }

  #keepOnly(connection: ServerConnection | undefined): void {
    this.#current = connection;
    for (const other of this.#connections) if (other !== connection && this.#connections.delete(other)) other.close();
  }
}
