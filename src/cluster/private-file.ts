import { renameSync, rmSync, writeFileSync } from "node:fs";

/** Readable by its owner alone, and after a crash either whole or as it was. */
export function writePrivateFile(path: string, text: string, { isDurable = true } = {}): void {
  const temporary = `${path}.${process.pid}.tmp`;
  try {
    writeFileSync(temporary, text, { mode: 0o600, flush: isDurable });
    renameSync(temporary, path);
  } finally {
    rmSync(temporary, { force: true });
  }
}
