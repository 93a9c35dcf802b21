// Performs the action of a probe or a lifecycle hook: a command, an HTTP, TCP or gRPC check, or a sleep.

import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { connect } from "node:net";
import type { Container, GRPCAction, HTTPGetAction, LifecycleHandler, Probe } from "../../model/generated/types.ts";
import { type Clock, sleep } from "../../model/interfaces/clock.ts";
import { messageOf } from "../../model/meta/errors.ts";
import type { IntOrString } from "../../model/meta/object.ts";
import type { Release } from "../../model/release/release.ts";
import { GrpcChannel } from "../../wire/grpc.ts";
import { Reader, Writer } from "../../wire/protobuf/bytes.ts";

export type Action = Pick<Probe, "exec" | "httpGet" | "tcpSocket" | "grpc"> & Pick<LifecycleHandler, "sleep">;

export interface Target {
  readonly clock: Clock;
  readonly release: Release;
  readonly ip: string;
  readonly container: Container;
  /** Runs a command in the container. It rejects if the runtime cannot be reached. */
  exec(command: readonly string[], timeoutMs: number): Promise<{ failure?: string | undefined }>;
}

const REDIRECTS_MAX = 10;
const healthStatuses = ["UNKNOWN", "SERVING", "NOT_SERVING", "SERVICE_UNKNOWN"];

function portOf({ ports }: Container, port: IntOrString): number {
  const number = typeof port === "number" ? port : ports?.find(({ name }) => name === port)?.containerPort;
  if (number === undefined) throw new Error(`the container has no port named "${port}"`);
  return number;
}

async function getHttp({ release, ip, container }: Target, action: HTTPGetAction, signal: AbortSignal) {
  const { scheme = "HTTP", host, path = "", httpHeaders = [] } = action;
  let url = new URL(`${scheme}://${host || ip}:${portOf(container, action.port)}/${path.replace(/^\//, "")}`);
  const headers = {
    "user-agent": `kube-probe/${release.name}`,
    accept: "*/*",
    ...Object.fromEntries(httpHeaders.map(({ name, value }) => [name.toLowerCase(), value])),
  };
  for (let redirects = 0; redirects < REDIRECTS_MAX; redirects++) {
    const request = (url.protocol === "https:" ? https : http).get(url, {
      headers,
      signal,
      agent: false,
      rejectUnauthorized: false,
    });
    const { statusCode = 0, headers: answer } = await new Promise<http.IncomingMessage>((resolve, reject) => {
      request
        .on("response", resolve)
        .on("error", (error) => reject(new Error(`Get "${url}": ${reasonOf(error, signal)}`)));
    }).then((response) => response.on("error", () => {}).resume());
    if (statusCode >= 400) return `HTTP probe failed with statuscode: ${statusCode}`;
    const next = statusCode >= 300 && answer.location ? new URL(answer.location, url) : undefined;
    // A redirect to another host counts as success, and is not followed.
    if (next?.hostname !== url.hostname) return undefined;
    url = next;
  }
  return `stopped after ${REDIRECTS_MAX} redirects`;
}

function reasonOf(error: NodeJS.ErrnoException, signal: AbortSignal): string {
  if (signal.aborted) return "context deadline exceeded";
  return error.code === "ECONNREFUSED" ? "connect: connection refused" : error.message;
}

async function dial(host: string, port: number, signal: AbortSignal): Promise<string | undefined> {
  const socket = connect({ host, port });
  return once(socket, "connect", { signal })
    .then(
      () => undefined,
      (error) => `dial tcp ${host}:${port}: ${reasonOf(error, signal)}`,
    )
    .finally(() => socket.destroy());
}

async function checkHealth({ ip, clock }: Target, { port, service }: GRPCAction, timeoutMs: number) {
  const channel = new GrpcChannel(`tcp:${ip}:${port}`);
  const request = new Writer();
  request.string(1, service ?? "");
  try {
    const reply = new Reader(
      await channel.call("/grpc.health.v1.Health/Check", request.bytes, clock.now() + timeoutMs),
    );
    const status = healthStatuses[reply.next() === 1 ? Number(reply.integer()) : 0];
    return status === "SERVING" ? undefined : `service unhealthy (responded with "${status}")`;
  } finally {
    channel.close();
  }
}

/** Resolves with the failure's message, or with undefined on success. It rejects only if the outcome is unknown. */
export async function perform(
  action: Action,
  target: Target,
  timeoutMs: number,
  stop: AbortSignal,
): Promise<string | undefined> {
  const { exec, httpGet, tcpSocket, grpc } = action;
  if (exec) return (await target.exec(exec.command ?? [], timeoutMs)).failure;
  const signal = AbortSignal.timeout(timeoutMs);
  try {
    if (httpGet) return await getHttp(target, httpGet, signal);
    if (tcpSocket) return await dial(tcpSocket.host || target.ip, portOf(target.container, tcpSocket.port), signal);
    if (grpc) return await checkHealth(target, grpc, timeoutMs);
  } catch (error) {
    return messageOf(error);
  }
  await sleep(target.clock, Math.min(Number(action.sleep?.seconds ?? 0) * 1000, timeoutMs), stop);
  return undefined;
}
