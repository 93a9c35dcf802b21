// kube-apiserver's stand-in keeps the objects itself, in etcd's data folder. It is told only etcd's URL, so it asks
// there for the folder, and has it to itself for as long as that request stays open.
import { once } from "node:events";
import { get, type IncomingMessage, type ServerResponse } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, UserError } from "../model/meta/errors.ts";

export const LEASE_PATH = "/wherry/data-folder";
const FOLDER_HEADER = "wherry-data-folder";
/** As long as upstream waits for an etcd that is not yet up. */
const WAIT_MS_MAX = 20_000;
const POLL_MS = 50;

/** Returns a handler that lends the folder to one request at a time. */
export function lendFolder(folder: string): (response: ServerResponse) => void {
  let isLent = false;
  return (response) => {
    if (isLent) return void response.writeHead(409).end();
    isLent = true;
    response.on("close", () => {
      isLent = false;
    });
    response.writeHead(200, { [FOLDER_HEADER]: encodeURIComponent(folder) }).flushHeaders();
  };
}

async function ask(etcd: URL): Promise<IncomingMessage> {
  for (const deadline = performance.now() + WAIT_MS_MAX; ; await sleep(POLL_MS)) {
    try {
      const [response] = await once(get(new URL(LEASE_PATH, etcd), { agent: false }), "response");
      return response;
    } catch (cause) {
      if (performance.now() > deadline) throw new UserError(`cannot reach etcd at ${etcd.origin}: ${messageOf(cause)}`);
    }
  }
}

/** `lost` resolves when etcd has stopped. */
export async function leaseFolder(etcd: URL): Promise<{ folder: string; lost: Promise<void> }> {
  const response = await ask(etcd);
  const folder = response.headers[FOLDER_HEADER];
  if (response.statusCode === 409)
    throw new UserError(`--etcd-servers: a second API server on ${etcd.origin} is not supported`);
  if (typeof folder !== "string")
    throw new UserError(
      `--etcd-servers: ${etcd.origin} is not Wherry's etcd; take both executables from \`wherry envtest\``,
    );
  const lost = new Promise<void>((resolve) => response.on("close", resolve).resume());
  return { folder: decodeURIComponent(folder), lost };
}
