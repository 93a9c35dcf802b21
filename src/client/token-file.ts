import { readFile } from "node:fs/promises";
import type { CredentialSource } from "./http-transport.ts";

const REREAD_MS = 60_000;

async function readToken(path: string): Promise<string> {
  const token = (await readFile(path, "utf8")).trim();
  if (!token) throw new Error(`the tokenFile ${path} is empty`);
  return token;
}

/**
 * Follows a kubeconfig's `tokenFile`, which another program rotates. While the file cannot be read, the last token that
 * it held is used, or else `fallback`.
 */
export async function tokenFile(path: string, fallback: string | undefined): Promise<CredentialSource> {
  let token = fallback || (await readToken(path));
  let readAtMs: number | undefined;
  return {
    async get(nowMs) {
      if (readAtMs === undefined || nowMs - readAtMs >= REREAD_MS) {
        token = await readToken(path).catch(() => token);
        readAtMs = nowMs;
      }
      return { token };
    },
    forget() {
      readAtMs = undefined;
    },
  };
}
