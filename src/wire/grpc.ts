// The gRPC client for etcd, CRI and probes. The library is large, so nothing that start-up needs may import this file.
import { isIP } from "node:net";
import { createSecureContext, type SecureContextOptions } from "node:tls";
import {
  type ChannelOptions,
  Client,
  credentials,
  experimental,
  Metadata,
  type ServiceError,
  status,
} from "@grpc/grpc-js";
import { serverTrust } from "../pki/trust.ts";

export class GrpcError extends Error {
  /** The name of the gRPC status, such as `NOT_FOUND`. */
  readonly code: string;

  constructor(code: string, message: string) {
    super(message);
    this.code = code;
  }
}

export type GrpcKeys = Pick<SecureContextOptions, "cert" | "key"> & { readonly ca?: string | Buffer };

export interface GrpcOptions {
  /** Turns TLS on. The server's certificate must be valid for `host`. */
  readonly tls?: GrpcKeys & { readonly host: string };
  /** Headers that are sent with every call. */
  readonly metadata?: Readonly<Record<string, string>>;
  /** The size of the largest reply that is accepted, or -1 for no limit. */
  readonly replyBytesMax?: number;
}

const channelOptions: ChannelOptions = {
  "grpc.enable_http_proxy": 0,
  "grpc.enable_channelz": 0,
  // Only the caller knows whether a call is safe to send twice.
  "grpc.enable_retries": 0,
  "grpc.use_local_subchannel_pool": 1,
  "grpc.max_reconnect_backoff_ms": 2_000,
  "grpc-node.flow_control_window": 16 * 2 ** 20,
};

const SIGNAL_OPTION = "wherry.abort_signal";

/**
 * Resolves `tcp:HOST:PORT`. The library never ends a socket whose peer is silent, and such a socket keeps the process
 * alive for minutes. It passes a resolver's address on to `net.connect`, so the address carries an abort signal.
 */
class TcpResolver implements experimental.Resolver {
  readonly #reportAddress: () => void;
  #hasReported = false;

  constructor({ path }: experimental.GrpcUri, listener: experimental.ResolverListener, options: ChannelOptions) {
    const closed: AbortSignal = options[SIGNAL_OPTION];
    const address = {
      host: "",
      port: 0,
      ...experimental.splitHostPort(path),
      // The library may connect again after the channel is closed, and `net.connect` ignores a signal that has aborted.
      get signal() {
        return closed.aborted ? AbortSignal.timeout(0) : closed;
      },
    };
    this.#reportAddress = () => listener(experimental.statusOrFromValue([{ addresses: [address] }]), {}, null, "");
  }

  static getDefaultAuthority({ path }: experimental.GrpcUri): string {
    return path;
  }

  /** The library asks again after each failed connection, and answering each time would make it spin. */
  updateResolution(): void {
    if (!this.#hasReported) process.nextTick(this.#reportAddress);
    this.#hasReported = true;
  }

  /** An idle channel destroys its resolver, and asks it again for the next call. */
  destroy(): void {
    this.#hasReported = false;
  }
}

experimental.registerResolver("tcp", TcpResolver);

function createClient(target: string, { tls, replyBytesMax = 32 * 2 ** 20 }: GrpcOptions, signal: AbortSignal): Client {
  const options = { ...channelOptions, "grpc.max_receive_message_length": replyBytesMax, [SIGNAL_OPTION]: signal };
  if (!tls) return new Client(target, credentials.createInsecure(), options);
  const { host, ca, ...keys } = tls;
  const { checkServerIdentity, ...trust } = serverTrust(ca);
  const secure = credentials.createFromSecureContext(createSecureContext({ ...keys, ...trust }), {
    checkServerIdentity: (_, certificate) => checkServerIdentity(host, certificate),
  });
  // The library always sends a TLS server name, and Node prints a warning if that name is an IP address.
  const serverName = isIP(host) ? "address.invalid" : host;
  return new Client(target, secure, { ...options, "grpc.ssl_target_name_override": serverName });
}

const unchanged = (bytes: Buffer) => bytes;

/** A connection to one server. The caller encodes and decodes the messages. */
export class GrpcChannel {
  readonly #client: Client;
  readonly #metadata = new Metadata();
  readonly #calls = new Set<{ cancel(): void }>();
  readonly #sockets = new AbortController();
  #closeReason: string | undefined;

  /** `target` is `tcp:HOST:PORT` or `unix://PATH`. */
  constructor(target: string, options: GrpcOptions = {}) {
    this.#client = createClient(target, options, this.#sockets.signal);
    for (const [name, value] of Object.entries(options.metadata ?? {})) this.#metadata.set(name, value);
  }

  /** Makes a unary call. `deadlineMs` is a Unix time. Rejects with a `GrpcError`. */
  call(path: string, request: Buffer, deadlineMs = Number.POSITIVE_INFINITY): Promise<Buffer> {
    return new Promise((resolve, reject) => {
      const onReply = (error: ServiceError | null, reply: Buffer = Buffer.of()) => {
        this.#calls.delete(call);
        if (error) reject(this.#errorOf(error));
        else resolve(reply);
      };
      const options = { deadline: deadlineMs };
      const call = this.#client.makeUnaryRequest(path, unchanged, unchanged, request, this.#metadata, options, onReply);
      this.#calls.add(call);
    });
  }

  /**
   * Sends one request on a bidirectional stream, and passes on each reply until the server ends the call. If `onReply`
   * throws, the call is cancelled and the promise rejects with that error.
   */
  stream(path: string, request: Buffer, onReply: (reply: Buffer) => void): Promise<void> {
    return new Promise((resolve, reject) => {
      const call = this.#client.makeBidiStreamRequest(path, unchanged, unchanged, this.#metadata);
      this.#calls.add(call);
      call.on("data", (reply: Buffer) => {
        try {
          onReply(reply);
        } catch (error) {
          reject(error);
          call.removeAllListeners("data").cancel();
        }
      });
      call.on("error", (error: ServiceError) => reject(this.#errorOf(error)));
      call.on("status", () => this.#calls.delete(call));
      call.on("end", resolve);
      call.write(request);
    });
  }

  /** Cancels the calls in flight, which fail with `reason` as their message, and ends the connection. */
  close(reason?: string): void {
    this.#closeReason = reason;
    for (const call of this.#calls) call.cancel();
    this.#client.close();
    this.#sockets.abort();
  }

  #errorOf({ code, details }: ServiceError): GrpcError {
    return new GrpcError(status[code], this.#closeReason ?? details);
  }
}
