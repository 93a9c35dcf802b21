// Recognises a Wherry database, and upgrades one of an older format.
import { closeSync, existsSync, openSync, readSync, statSync } from "node:fs";
import { UserError } from "../../model/meta/errors.ts";
import type { Database } from "./driver.ts";

/** The letters "Whry" in SQLite's `application_id`, so that another program's database is never taken for Wherry's. */
const APPLICATION_ID = 0x57687279;
/** A write-ahead log starts with one of these numbers, depending on the byte order of its checksums. */
const WAL_MAGIC_NUMBERS = [0x377f0682, 0x377f0683];

/** Step N turns format N into format N + 1. A released step never changes: a new format is a new step. */
const migrations = [
  `CREATE TABLE log (revision INTEGER PRIMARY KEY, resource TEXT NOT NULL, deleted INTEGER NOT NULL, object TEXT NOT NULL);
   CREATE TABLE compaction (revision INTEGER NOT NULL);
   INSERT INTO compaction VALUES (1);
   PRAGMA application_id = ${APPLICATION_ID};`,
];

export const sizeOf = (path: string) => (existsSync(path) ? statSync(path).size : 0);

/** Throws if the write-ahead log is unusable. SQLite would silently discard such a log, and the writes in it. */
export function checkWriteAheadLog(path: string): void {
  if (sizeOf(`${path}-wal`) === 0) return;
  if (sizeOf(path) === 0) throw new Error("it is empty, but has a write-ahead log");
  const magic = Buffer.alloc(4);
  const file = openSync(`${path}-wal`, "r");
  readSync(file, magic);
  closeSync(file);
  if (!WAL_MAGIC_NUMBERS.includes(magic.readUInt32BE())) throw new Error("its write-ahead log has no header");
}

/** Returns the format of the database, which is 0 for a new one. It writes nothing. */
export function checkFormat(database: Database, path: string): number {
  const pragma = (name: string) => database.prepare(`PRAGMA ${name}`).get()?.[name];
  if (pragma("schema_version") === 0) return 0;
  if (pragma("application_id") !== APPLICATION_ID) throw new UserError(`${path} is not a Wherry database`);
  const format = Number(pragma("user_version"));
  const newest = migrations.length;
  if (format > newest) {
    throw new UserError(`${path} has format ${format}, and this Wherry reads up to ${newest}: upgrade Wherry`);
  }
  if (format < 1) throw new Error("it names no format");
  const finding = String(pragma("quick_check"));
  if (finding !== "ok") throw new Error(finding.split("\n").slice(0, 2).join(" "));
  return format;
}

/** Upgrades to the newest format in one transaction, so that a crash leaves either the old format or the new. */
export function migrate(database: Database, format: number): void {
  const steps = migrations.map((sql, index) => `${sql} PRAGMA user_version = ${index + 1};`).slice(format);
  if (steps.length > 0) database.exec(`BEGIN EXCLUSIVE; ${steps.join(" ")} COMMIT`);
}
