import { once } from "node:events";
import { createServer } from "node:net";
import { UserError } from "../../model/meta/errors.ts";

/**
 * Locks the host's one bridge and one table. An abstract socket has the same scope, and is freed when its process
 * ends.
 */
export async function lockHost(signal?: AbortSignal): Promise<void> {
  const lock = createServer((socket) => socket.destroy()).unref();
  await once(lock.listen({ path: "\0wherry-node", signal }), "listening").catch((cause) => {
    if (cause.code !== "EADDRINUSE") throw cause;
    throw new UserError("another Wherry is running real containers on this host; stop it first", { cause });
  });
}
