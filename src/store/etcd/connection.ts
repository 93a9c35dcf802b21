// Each etcd member gets a gRPC channel of its own. A channel over all members would hide which one a call went to,
// and failover has to know that.

import { type Clock, sleep } from "../../model/interfaces/clock.ts";
import { internalError, StatusError } from "../../model/meta/errors.ts";
import { GrpcChannel, GrpcError, type GrpcKeys } from "../../wire/grpc.ts";
import { decode, type EtcdCalls, encode, type KeyRange, type WatchResponse } from "./messages.ts";

export interface EtcdAddress {
  /** The URLs of etcd's members. */
  readonly endpoints: readonly string[];
  readonly tls?: GrpcKeys;
}

/** One attempt may take long enough for etcd to elect a leader. */
const ATTEMPT_TIMEOUT_MS = 3_000;
const RETRY_TIMEOUT_MS = 10_000;
export const RETRY_PAUSE_MS = 100;
/** These statuses blame the member or the connection, not the request. A reset stream is reported as INTERNAL. */
const failoverCodes = ["CANCELLED", "UNKNOWN", "DEADLINE_EXCEEDED", "UNAVAILABLE", "INTERNAL", "UNIMPLEMENTED"];

/** A member did not answer, so the call may or may not have taken effect. */
class UnknownOutcome extends Error {}

interface MemberChannel {
  readonly endpoint: string;
  readonly channel: GrpcChannel;
}

function openChannel(endpoint: string, keys: EtcdAddress["tls"]): GrpcChannel {
  const { protocol, hostname, port } = new URL(endpoint);
  const isSecure = protocol === "https:";
  return new GrpcChannel(`tcp:${hostname}:${port || (isSecure ? 443 : 80)}`, {
    tls: isSecure ? { ...keys, host: hostname.replace(/^\[|\]$/g, "") } : undefined,
    // With this header, a member that has lost its leader fails the call and does not leave it waiting.
    metadata: { hasleader: "true" },
    // A page of 500 large objects, or a watch that is catching up, exceeds any usual limit.
    replyBytesMax: -1,
  });
}

/** Talks to one member at a time, with any number of calls in flight, and turns to the next when that one fails. */
export class EtcdConnection {
  readonly #address: EtcdAddress;
  readonly #clock: Clock;
  #member: MemberChannel | undefined;
  #failoverCount = 0;
  #isClosed = false;

  constructor(address: EtcdAddress, clock: Clock) {
    this.#address = address;
    this.#clock = clock;
  }

  /** Repeats `work` for up to ten seconds while members fail to answer, and then fails with a 500. */
  async withRetries<T>(work: (isRetry: boolean) => Promise<T>): Promise<T> {
    const deadlineMs = this.#clock.now() + RETRY_TIMEOUT_MS;
    for (let isRetry = false; ; isRetry = true) {
      try {
        return await work(isRetry);
      } catch (error) {
        if (!(error instanceof UnknownOutcome)) throw error;
        if (this.#isClosed || this.#clock.now() >= deadlineMs) throw internalError(error);
      }
      await sleep(this.#clock, RETRY_PAUSE_MS);
    }
  }

  /** Makes a call with retries, so the call must do no harm if it takes effect twice. */
  call<Name extends keyof EtcdCalls>(name: Name, request: EtcdCalls[Name][0]): Promise<EtcdCalls[Name][1]> {
    return this.withRetries(() => this.attempt(name, request));
  }

  /** Makes a call once, to the current member. */
  attempt<Name extends keyof EtcdCalls>(name: Name, request: EtcdCalls[Name][0]): Promise<EtcdCalls[Name][1]> {
    return this.withTimeout(async () => {
      const path = `/etcdserverpb.${name === "Status" ? "Maintenance" : "KV"}/${name}`;
      const reply = await this.#onMember((channel) => channel.call(path, encode(`${name}Request`, request)));
      return decode(`${name}Response`, reply) as EtcdCalls[Name][1];
    });
  }

  /** Fails over to the next member if `work`, which depends on the current one, takes too long. */
  withTimeout<T>(work: () => Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      const working = work();
      const member = this.#member;
      const endpoint = this.#endpoint;
      const cancel = this.#clock.at(this.#clock.now() + ATTEMPT_TIMEOUT_MS, () => {
        reject(new UnknownOutcome(`etcd at ${endpoint}: request timed out`));
        this.#disconnect(member, "request timed out");
      });
      working.then(resolve, reject).finally(cancel);
    });
  }

  /** Watches a range of keys until the member fails or `onResponse` throws. */
  watch(create: KeyRange & { startRevision: number }, onResponse: (response: WatchResponse) => void): Promise<void> {
    const onReply = (reply: Buffer) => onResponse(decode("WatchResponse", reply) as unknown as WatchResponse);
    const request = encode("WatchRequest", { create });
    return this.#onMember((channel) => channel.stream("/etcdserverpb.Watch/Watch", request, onReply));
  }

  close(): void {
    this.#isClosed = true;
    this.#disconnect(this.#member, "the server is shutting down");
  }

  get #endpoint(): string {
    const { endpoints } = this.#address;
    return endpoints[this.#failoverCount % endpoints.length] ?? "";
  }

  /** Many calls fail together when a member does, and only the first of them may move on to the next member. */
  #disconnect(member: MemberChannel | undefined, reason: string): void {
    if (!member || member !== this.#member) return;
    this.#member = undefined;
    this.#failoverCount++;
    member.channel.close(reason);
  }

  async #onMember<T>(call: (channel: GrpcChannel) => Promise<T>): Promise<T> {
    if (this.#isClosed) throw new UnknownOutcome("the server is shutting down");
    this.#member ??= { endpoint: this.#endpoint, channel: openChannel(this.#endpoint, this.#address.tls) };
    const member = this.#member;
    try {
      return await call(member.channel);
    } catch (error) {
      if (!(error instanceof GrpcError)) throw error;
      if (!failoverCodes.includes(error.code)) throw new StatusError(500, "", error.message);
      this.#disconnect(member, error.message);
      throw new UnknownOutcome(`etcd at ${member.endpoint}: ${error.message}`);
    }
  }
}
