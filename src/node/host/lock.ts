import { once } from "node:events";
import { createServer } from "node:net";
import { UserError } from "../../model/meta/errors.ts";

/** A host has one bridge and one table. An abstract socket has just their scope, and goes when its process does. */
export async function lockHost(signal?: AbortSignal): Promise<void> {
  const lock = createServer((socket) => socket.destroy()).unref();
  await once(lock.listen({ path: "\0wherry-node", signal }), "listening").catch((cause) => {
    if (cause.code !== "EADDRINUSE") throw cause;
    throw new UserError("another Wherry is running real containers on this host; stop it first", { cause });
  });
}
