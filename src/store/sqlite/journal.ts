import { messageOf, UserError } from "../../model/errors.ts";
import { type KubeObject, keyOf, revisionOf } from "../../model/object.ts";
import { parseServedJson } from "../../wire/json.ts";
import { serializeOnce } from "../../wire/serialize.ts";
import type { Journal } from "../local-store.ts";
import type { Entry, Snapshot } from "../store.ts";
import { type Database, openDatabase, type Statement } from "./driver.ts";

const FORMAT_VERSION = 1;
/** "Whry", so that a database of some other program is never taken for ours. */
const APPLICATION_ID = 0x57687279;
const OBSOLETE_ROWS_MAX = 2_000;

const schema = `
  CREATE TABLE log (revision INTEGER PRIMARY KEY, resource TEXT NOT NULL, deleted INTEGER NOT NULL, object TEXT NOT NULL);
  CREATE TABLE compaction (revision INTEGER NOT NULL);
  INSERT INTO compaction VALUES (1);
  PRAGMA application_id = ${APPLICATION_ID};
  PRAGMA user_version = ${FORMAT_VERSION};`;

/** A row for each write, a tombstone for each deletion. Rows that later ones replace are removed in batches. */
export class SqliteJournal implements Journal {
  readonly #database: Database;
  readonly #insert: Statement;
  readonly #removeRows: Statement;
  readonly #markCompaction: Statement;
  #obsolete: number[] = [];

  /** Takes the file for this process alone. The lock dies with the process, however it ends. */
  static open(path: string): SqliteJournal {
    let database: Database | undefined;
    try {
      database = openDatabase(path);
      prepareFile(database, path);
      return new SqliteJournal(database);
    } catch (error) {
      database?.close();
      if (error instanceof UserError) throw error;
      const isLocked = /locked|busy/i.test(messageOf(error));
      const problem = isLocked ? "is in use by another process" : `cannot be opened: ${messageOf(error)}`;
      throw new UserError(`${path} ${problem}`, { cause: error });
    }
  }

  private constructor(database: Database) {
    this.#database = database;
    this.#insert = database.prepare("INSERT INTO log VALUES (?, ?, ?, ?)");
    this.#removeRows = database.prepare("DELETE FROM log WHERE revision IN (SELECT value FROM json_each(?))");
    this.#markCompaction = database.prepare("UPDATE compaction SET revision = ?");
  }

  read(): Snapshot {
    const latest = new Map<string, Map<string, KubeObject>>();
    let revision = Number(this.#database.prepare("SELECT revision FROM compaction").get()?.revision);
    this.#obsolete = [];
    for (const row of this.#database.prepare("SELECT * FROM log ORDER BY revision").iterate()) {
      const object = parseServedJson(String(row.object)) as KubeObject;
      const byKey = latest.get(String(row.resource)) ?? new Map<string, KubeObject>();
      latest.set(String(row.resource), byKey);
      const key = keyOf(object.metadata);
      const replaced = byKey.get(key);
      if (replaced) this.#obsolete.push(revisionOf(replaced));
      if (row.deleted) this.#obsolete.push(revisionOf(object));
      if (row.deleted) byKey.delete(key);
      else byKey.set(key, object);
      revision = Math.max(revision, revisionOf(object));
    }
    return { revision, objects: new Map([...latest].map(([resource, byKey]) => [resource, [...byKey.values()]])) };
  }

  async append(entries: readonly Entry[], replaced: readonly number[], revision: number): Promise<void> {
    const tombstones = entries.filter(({ deleted }) => deleted).map(({ object }) => revisionOf(object));
    const obsolete = this.#obsolete.concat(replaced, tombstones);
    const compacts = obsolete.length > OBSOLETE_ROWS_MAX;
    const last = entries.at(-1)?.object;
    this.#database.exec("BEGIN");
    try {
      for (const { resource, object, deleted } of entries) {
        this.#insert.run(revisionOf(object), resource, Number(deleted), serializeOnce(object));
      }
      if (compacts) this.#removeRows.run(JSON.stringify(obsolete));
      // Revisions must never go back, even when the newest write has no row.
      if (compacts || !last || revisionOf(last) !== revision) this.#markCompaction.run(revision);
      this.#database.exec("COMMIT");
    } catch (error) {
      rollBack(this.#database);
      throw error;
    }
    this.#obsolete = compacts ? [] : obsolete;
  }

  async close(): Promise<void> {
    // libsql keeps its lock past close() until its statements are collected. Leaving WAL mode lets it go now.
    this.#database.exec("PRAGMA journal_mode = DELETE; PRAGMA locking_mode = NORMAL; SELECT 1 FROM compaction");
    this.#database.close();
  }
}

function prepareFile(database: Database, path: string): void {
  const pragma = (name: string) => Number(database.prepare(`PRAGMA ${name}`).get()?.[name]);
  database.exec("PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = FULL");
  const isNew = pragma("schema_version") === 0;
  if (!isNew && pragma("application_id") !== APPLICATION_ID) throw new UserError(`${path} is not a Wherry database`);
  const version = pragma("user_version");
  if (version > FORMAT_VERSION) {
    throw new UserError(`${path} has format ${version}, and this Wherry reads up to ${FORMAT_VERSION}: upgrade Wherry`);
  }
  database.exec(`PRAGMA journal_mode = WAL; BEGIN EXCLUSIVE; ${isNew ? schema : ""} COMMIT`);
}

function rollBack(database: Database): void {
  try {
    database.exec("ROLLBACK");
  } catch {
    // After a full disk or an I/O error, SQLite has rolled back by itself.
  }
}
