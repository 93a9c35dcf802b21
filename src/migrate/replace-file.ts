import { randomUUID } from "node:crypto";
import { chmodSync, chownSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** Replaces a file atomically. It keeps its mode, and also its owner if this process runs as root. */
export function replaceFile(path: string, before: Buffer, after: Buffer): void {
  const stats = statSync(path);
  if (!stats.isFile()) throw new Error("it is not a regular file");
  const temporary = join(dirname(path), `.wherry-${randomUUID()}`);
  try {
    writeFileSync(temporary, after, { flag: "wx", mode: 0o600 });
    if (process.getuid?.() === 0) chownSync(temporary, stats.uid, stats.gid);
    chmodSync(temporary, stats.mode);
    if (!readFileSync(path).equals(before)) throw new Error("it changed while it was being migrated");
    renameSync(temporary, path);
  } catch (error) {
    rmSync(temporary, { force: true });
    throw error;
  }
}
