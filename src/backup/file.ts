import { randomUUID } from "node:crypto";
import { createReadStream, createWriteStream, realpathSync, renameSync, rmSync, statSync } from "node:fs";
import { pipeline } from "node:stream/promises";
import { createGunzip, createGzip } from "node:zlib";
import { messageOf, UserError } from "../model/meta/errors.ts";
import type { Json } from "../model/values/json.ts";
import { syncFolderOf } from "../persistence/private-file.ts";
import { parseServedJson } from "../wire/json.ts";
import { type Backup, backupOf, isHeaderText, linesOf } from "./format.ts";

async function* linesIn(path: string): AsyncGenerator<string> {
  const text = createGunzip().setEncoding("utf8");
  // A read error also fails the loop below, which reports it.
  pipeline(createReadStream(path), text).catch(() => {});
  let partial = "";
  for await (const chunk of text) {
    const lines = (chunk as string).split("\n");
    lines[0] = partial + lines[0];
    partial = lines.pop() ?? "";
    yield* lines;
  }
}

async function isBackup(path: string): Promise<boolean> {
  for await (const line of linesIn(path)) return isHeaderText(line);
  return false;
}

export async function readBackupFile(path: string): Promise<Backup> {
  const values: Json[] = [];
  try {
    for await (const line of linesIn(path)) {
      if (values.length === 0 && !isHeaderText(line)) break;
      values.push(parseServedJson(line));
    }
    return backupOf(values);
  } catch (error) {
    const isZlibs = (error as NodeJS.ErrnoException).code?.startsWith("Z_");
    const problem = isZlibs ? `it is damaged, or not a Wherry backup (${messageOf(error)})` : messageOf(error);
    throw new UserError(`cannot restore ${path}: ${problem}`, { cause: error });
  }
}

/**
 * Writes a backup that only its owner can read. It replaces an earlier backup once it is whole, and never another
 * file.
 */
export async function writeBackupFile(path: string, backup: Backup): Promise<void> {
  let temporary: string | undefined;
  try {
    const found = statSync(path, { throwIfNoEntry: false });
    if (found && !(found.isFile() && (found.size === 0 || (await isBackup(path).catch(() => false))))) {
      throw new Error("something that is not a backup is there, and is left alone");
    }
    const target = found ? realpathSync(path) : path;
    temporary = `${target}.${randomUUID()}.tmp`;
    await pipeline(linesOf(backup), createGzip(), createWriteStream(temporary, { mode: 0o600, flush: true }));
    renameSync(temporary, target);
    syncFolderOf(target);
  } catch (error) {
    if (temporary) rmSync(temporary, { force: true });
    throw new UserError(`cannot write ${path}: ${messageOf(error)}`, { cause: error });
  }
}
