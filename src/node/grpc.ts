import { Client, type ClientUnaryCall, credentials, status } from "@grpc/grpc-js";

export class GrpcError extends Error {
  readonly code: string;

  constructor(code: string, message: string) {
    super(message);
    this.code = code;
  }
}

/** Unary calls without TLS, on messages that the caller encodes. */
export class GrpcChannel {
  readonly #client: Client;
  readonly #calls = new Set<ClientUnaryCall>();

  constructor(target: string) {
    this.#client = new Client(target, credentials.createInsecure(), {
      "grpc.enable_http_proxy": 0,
      "grpc.enable_channelz": 0,
      "grpc.use_local_subchannel_pool": 1,
      "grpc.max_reconnect_backoff_ms": 2_000,
      "grpc.max_receive_message_length": 32 * 2 ** 20,
    });
  }

  call(path: string, request: Buffer, deadlineMs: number): Promise<Buffer> {
    const asIs = (bytes: Buffer) => bytes;
    return new Promise((resolve, reject) => {
      const call = this.#client.makeUnaryRequest(
        path,
        asIs,
        asIs,
        request,
        { deadline: deadlineMs },
        (error, reply) => {
          this.#calls.delete(call);
          if (error) reject(new GrpcError(status[error.code], error.details));
          else resolve(reply ?? Buffer.of());
        },
      );
      this.#calls.add(call);
    });
  }

  /** Cancels the calls in flight, since a long one would keep the process alive. */
  close(): void {
    for (const call of this.#calls) call.cancel();
    this.#client.close();
  }
}
