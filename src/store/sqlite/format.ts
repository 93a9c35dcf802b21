// Recognises a Wherry database, and upgrades one of an older format.
import { existsSync, statSync } from "node:fs";
import { UserError } from "../../model/meta/errors.ts";
import type { Database } from "./driver.ts";

/** The letters "Whry" in SQLite's `application_id`, so that another program's database is never taken for Wherry's. */
const APPLICATION_ID = 0x57687279;

/** Step N turns format N into format N + 1. A released step never changes: a new format is a new step. */
const migrations = [
  `CREATE TABLE log (revision INTEGER PRIMARY KEY, resource TEXT NOT NULL, deleted INTEGER NOT NULL, object TEXT NOT NULL);
   CREATE TABLE compaction (revision INTEGER NOT NULL);
   INSERT INTO compaction VALUES (1);
   PRAGMA application_id = ${APPLICATION_ID};`,
  // The CRC-32 of `object`. It is null in the rows that format 1 wrote, until later writes replace them.
  "ALTER TABLE log ADD COLUMN checksum INTEGER;",
];

export const sizeOf = (path: string) => (existsSync(path) ? statSync(path).size : 0);

async function readPragma(database: Database, name: string) {
  return (await database.prepare(`PRAGMA ${name}`)).get()?.[name];
}

/** Returns the format of the database, which is 0 for a new one. It writes nothing. */
export async function checkFormat(database: Database, path: string): Promise<number> {
  if ((await readPragma(database, "schema_version")) === 0) return 0;
  if ((await readPragma(database, "application_id")) !== APPLICATION_ID)
    throw new UserError(`${path} is not a Wherry database`);
  const format = Number(await readPragma(database, "user_version"));
  const newest = migrations.length;
  if (format > newest) {
    throw new UserError(`${path} has format ${format}, and this Wherry reads up to ${newest}: upgrade Wherry`);
  }
  if (format < 1) throw new Error("it names no format");
  const finding = String(await readPragma(database, "quick_check"));
  if (finding !== "ok") throw new Error(finding.split("\n").slice(0, 2).join(" "));
  return format;
}

/** Upgrades to the newest format in one transaction, so that a crash leaves either the old format or the new. */
export async function migrate(database: Database): Promise<void> {
  const format = Number(await readPragma(database, "user_version"));
  const steps = migrations.map((sql, index) => `${sql} PRAGMA user_version = ${index + 1};`).slice(format);
  if (steps.length > 0) await database.exec(`BEGIN EXCLUSIVE; ${steps.join(" ")} COMMIT`);
}
