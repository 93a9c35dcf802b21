import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, realpathSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { createSecureContext } from "node:tls";
import { messageOf, UserError } from "../model/meta/errors.ts";
import { writePrivateFile } from "../persistence/private-file.ts";
import type { KeyPair } from "../pki/certificates.ts";

const FORMAT = 1;

/** What a node remembers, so that it starts again without a token, and through any server. */
export interface Enrollment {
  readonly name: string;
  readonly runtime: "simulated" | "cri";
  readonly authority: string;
  readonly keys: KeyPair;
  readonly servers: readonly string[];
}

function readEnrollment(path: string): Enrollment {
  try {
    const { format, ...enrollment }: Enrollment & { format: number } = JSON.parse(readFileSync(path, "utf8"));
    if (format > FORMAT)
      throw new UserError(`${path} has format ${format}, and this Wherry reads up to ${FORMAT}: upgrade Wherry`);
    const { name, authority, keys, servers } = enrollment;
    if (!name || !authority || !keys?.cert || !Array.isArray(servers)) throw new Error("it is incomplete");
    createSecureContext(keys);
    return enrollment;
  } catch (error) {
    if (error instanceof UserError) throw error;
    // JSON.parse's own message would quote the key.
    const problem = error instanceof SyntaxError ? "it is not JSON" : messageOf(error);
    throw new UserError(`${path} is damaged, and was left as it is: ${problem}`);
  }
}

/** Two agents of one node would undo each other's work. Only Linux has a lock that goes with its process. */
async function lock(folder: string, signal: AbortSignal): Promise<void> {
  if (process.platform !== "linux") return;
  const path = `\0wherry-join-${createHash("sha256").update(realpathSync(folder)).digest("hex")}`;
  await once(
    createServer((socket) => socket.destroy())
      .unref()
      .listen({ path, signal }),
    "listening",
  );
}

/** Opens a node's folder, and locks it until the signal aborts. */
export async function openNodeFolder(folder: string, signal: AbortSignal) {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    await lock(folder, signal);
  } catch (error) {
    const isTaken = (error as NodeJS.ErrnoException).code === "EADDRINUSE";
    const problem = isTaken ? "another node is using it; give each its own --data-dir" : messageOf(error);
    throw new UserError(`cannot use ${folder} as a data folder: ${problem}`, { cause: error });
  }
  const path = join(folder, "node.json");
  return {
    path,
    saved: existsSync(path) ? readEnrollment(path) : undefined,
    save: (enrollment: Enrollment) => writePrivateFile(path, JSON.stringify({ format: FORMAT, ...enrollment })),
  };
}
