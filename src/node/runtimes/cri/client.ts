import { resolve } from "node:path";
import type { Clock } from "../../../model/interfaces/clock.ts";
import type { Draft } from "../../../model/meta/object.ts";
import { GrpcChannel, GrpcError } from "../../../wire/grpc.ts";
import { decode, encode } from "./codec.ts";
import { type Calls, calls } from "./generated/api.ts";

export const CALL_TIMEOUT_MS = 120_000;

/** A client of the Container Runtime Interface (`runtime.v1`) on a Unix socket. */
export class Cri {
  readonly #channel: GrpcChannel;
  readonly #clock: Clock;

  constructor(socket: string, clock: Clock) {
    this.#channel = new GrpcChannel(`unix://${resolve(socket)}`);
    this.#clock = clock;
  }

  async call<Name extends keyof Calls>(
    name: Name,
    request: Draft<Calls[Name][0]>,
    timeoutMs = CALL_TIMEOUT_MS,
  ): Promise<Calls[Name][1]> {
    const { service, input, output } = calls[name];
    const bytes = encode(input, request as object);
    const reply = await this.#channel.call(`/runtime.v1.${service}/${name}`, bytes, this.#clock.now() + timeoutMs);
    return decode(output, reply) as Calls[Name][1];
  }

  close(): void {
    this.#channel.close();
  }
}

/** A handler for `.catch()` that ignores NOT_FOUND and rethrows every other error. */
export function ignoreMissing(error: unknown): undefined {
  if (error instanceof GrpcError && error.code === "NOT_FOUND") return undefined;
  throw error;
}

export const msOf = (nanoseconds: number) => Math.floor(nanoseconds / 1e6);
