import { closeSync, fsyncSync, openSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";

/** Makes a file's name as durable as its contents. Windows cannot open a folder. */
export function syncFolderOf(path: string): void {
  if (process.platform === "win32") return;
  const folder = openSync(dirname(path), "r");
  try {
    fsyncSync(folder);
  } finally {
    closeSync(folder);
  }
}

/** Writes a file that only its owner can read. After a crash the file is either whole or as it was. */
export function writePrivateFile(path: string, content: string | Uint8Array, { isDurable = true } = {}): void {
  const temporary = `${path}.${process.pid}.tmp`;
  try {
    writeFileSync(temporary, content, { mode: 0o600, flush: isDurable });
    renameSync(temporary, path);
    if (isDurable) syncFolderOf(path);
  } finally {
    rmSync(temporary, { force: true });
  }
}
