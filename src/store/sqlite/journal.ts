import { crc32 } from "node:zlib";
import { secrets } from "../../model/generated/resources.ts";
import { isOutOfSpace, messageOf, UserError } from "../../model/meta/errors.ts";
import { type KubeObject, revisionOf } from "../../model/meta/object.ts";
import type { ResourceId } from "../../model/meta/resource.ts";
import { joinJson } from "../../wire/encoded-objects.ts";
import type { Journal, ReplacedWrite } from "../local-store.ts";
import type { Entry, Snapshot } from "../store.ts";
import type { LogContents } from "./contents.ts";
import { readContents } from "./contents.ts";
import { type Database, openDatabase, type Statement } from "./driver.ts";
import { checkFormat, migrate, sizeOf } from "./format.ts";
import { checkWriteAheadLog } from "./write-ahead-log.ts";

const ROWS_PER_INSERT_MAX = 100;
const OBSOLETE_ROWS_MAX = 2_000;
/**
 * Compaction also runs after this many bytes, because large objects could fill a disk before the row limit is reached.
 */
const UNCOMPACTED_BYTES_MAX = 16 * 2 ** 20;
/** A page holds a few pods. With the default of 4 KiB, each pod would take two pages and four writes to the log. */
const PAGE_BYTES = 16 * 1024;
const WAL_BYTES_KEPT = 8 * 2 ** 20;

export const RECOVERY_ADVICE = "Move its folder away, then start afresh or load a backup with `wherry restore`";

/** Refused databases stay open, because closing one would checkpoint its write-ahead log into the damaged file. */
const refusedDatabases: Database[] = [];

type WriteStatements = Record<"begin" | "insertRows", Statement>;

/** Upgrades the format and turns the write-ahead log on. Both need room on the disk. */
async function prepareForWrites(database: Database): Promise<WriteStatements> {
  try {
    await migrate(database);
  } catch (error) {
    await rollBack(database);
    throw error;
  }
  await database.exec(`PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = ${WAL_BYTES_KEPT}`);
  await database.exec(`PRAGMA wal_autocheckpoint = ${(0.75 * WAL_BYTES_KEPT) / PAGE_BYTES}`);
  return {
    begin: await database.prepare("BEGIN"),
    // Each call into libsql, and each string passed to it, costs more than inserting a row. So one statement inserts
    // many rows, and cuts their JSON from a single blob.
    insertRows: await database.prepare(`
      INSERT INTO log
      SELECT value ->> 0, value ->> 1, value ->> 2, CAST(substr(?, value ->> 3, value ->> 4) AS TEXT), value ->> 5
      FROM json_each(?)`),
  };
}

/**
 * Keeps a row for each write and a tombstone for each deletion. Rows that later ones replace are removed in batches.
 */
export class SqliteJournal implements Journal {
  readonly #path: string;
  readonly #database: Database;
  #statements: WriteStatements | undefined;
  #obsolete: number[];
  #uncompactedBytes: number;
  #snapshotAtOpen: Snapshot | undefined;

  /**
   * Opens the database with an exclusive lock, which the system releases when the process ends. The whole file is read
   * and checked before anything is written. `mustHaveData` refuses an empty file, which would otherwise look new.
   */
  static async open(path: string, { mustHaveData = false } = {}): Promise<SqliteJournal> {
    let database: Database | undefined;
    try {
      checkWriteAheadLog(path);
      database = openDatabase(path);
      // On macOS only `fullfsync` reaches the disk. `secure_delete` overwrites removed rows, which may hold Secrets.
      await database.exec(
        "PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON",
      );
      const format = await checkFormat(database, path);
      if (format === 0 && mustHaveData) throw new Error("it is empty");
      if (format === 0) await database.exec(`PRAGMA page_size = ${PAGE_BYTES}; PRAGMA journal_mode = WAL`);
      if (format === 0) await migrate(database);
      const journal = new SqliteJournal(database, path, await readContents(database));
      await database.exec("BEGIN EXCLUSIVE; COMMIT");
      try {
        journal.#statements = await prepareForWrites(database);
      } catch (error) {
        // A full disk can still be read. Each write tries again.
        if (!isOutOfSpace(error)) throw error;
      }
      return journal;
    } catch (error) {
      if (database && sizeOf(`${path}-wal`) > 0 && !isLocked(error)) refusedDatabases.push(database);
      else database?.close();
      throw error instanceof UserError ? error : new UserError(`${path} ${problemOf(error)}`, { cause: error });
    }
  }

  private constructor(database: Database, path: string, { snapshot, obsolete, obsoleteBytes }: LogContents) {
    this.#snapshotAtOpen = snapshot;
    this.#obsolete = obsolete;
    this.#uncompactedBytes = obsoleteBytes;
    this.#path = path;
    this.#database = database;
  }

  read(): Snapshot {
    const snapshot = this.#snapshotAtOpen;
    if (!snapshot) throw new Error("a journal is read only once");
    this.#snapshotAtOpen = undefined;
    return snapshot;
  }

  async append(entries: readonly Entry[], replaced: readonly ReplacedWrite[], revision: number): Promise<void> {
    const tombstones = entries.filter(({ deleted }) => deleted).map(({ object }) => revisionOf(object));
    const obsolete = this.#obsolete.concat(
      replaced.map((write) => write.revision),
      tombstones,
    );
    // The old value of a Secret must not stay readable until the next compaction.
    const erasesSecret = replaced.some(({ resource }) => resource === secrets.id);
    const compacts =
      erasesSecret || obsolete.length > OBSOLETE_ROWS_MAX || this.#uncompactedBytes > UNCOMPACTED_BYTES_MAX;
    const last = entries.at(-1)?.object;
    const removal = compacts ? `DELETE FROM log WHERE revision IN (${obsolete.join()});` : "";
    // Revisions must never go back, even when the newest write has no row.
    const marks = compacts || !last || revisionOf(last) !== revision;
    const mark = marks ? `UPDATE compaction SET revision = ${revision};` : "";
    this.#statements ??= await prepareForWrites(this.#database);
    const { begin, insertRows } = this.#statements;
    begin.run();
    try {
      for (let start = 0; start < entries.length; start += ROWS_PER_INSERT_MAX) {
        this.#insert(insertRows, entries.slice(start, start + ROWS_PER_INSERT_MAX));
      }
      // This is where the disk is waited for, and requests are served meanwhile.
      await this.#database.exec(`${removal} ${mark} COMMIT`);
    } catch (error) {
      await rollBack(this.#database);
      throw error;
    }
    this.#obsolete = compacts ? [] : obsolete;
    if (compacts) this.#uncompactedBytes = 0;
    if (erasesSecret) await this.#emptyWriteAheadLog();
  }

  async #emptyWriteAheadLog(): Promise<void> {
    try {
      await this.#database.exec("PRAGMA wal_checkpoint(TRUNCATE)");
    } catch {
      // The write is committed, and must not be reported as failed. On a full disk the log is emptied later.
    }
  }

  #insert(insertRows: Statement, entries: readonly Entry[]): void {
    const rows: [
      revision: number,
      resource: ResourceId,
      deleted: number,
      start: number,
      length: number,
      checksum: number,
    ][] = [];
    const blob = joinJson((jsonOf) => {
      let start = 1;
      return entries.map(({ resource, object, deleted }) => {
        const json = deleted ? tombstoneOf(object) : jsonOf(object);
        rows.push([revisionOf(object), resource, Number(deleted), start, json.length, crc32(json)]);
        start += json.length;
        return json;
      });
    });
    insertRows.run(blob, JSON.stringify(rows));
    this.#uncompactedBytes += blob.length;
  }

  sizeBytes(): number {
    return sizeOf(this.#path) + sizeOf(`${this.#path}-wal`);
  }

  async close(): Promise<void> {
    try {
      // libsql holds its lock after close() until its statements are garbage collected. Leaving WAL mode releases it
      // now.
      await this.#database.exec("PRAGMA journal_mode = DELETE; PRAGMA locking_mode = NORMAL; SELECT 1 FROM compaction");
    } catch {
      // On a full disk the write-ahead log stays, and the next start reads it.
    }
    this.#database.close();
  }
}

const tombstoneOf = ({ metadata: { name, namespace, resourceVersion } }: KubeObject) =>
  Buffer.from(JSON.stringify({ metadata: { name, namespace, resourceVersion } }));

const isLocked = (error: unknown) => /database is (locked|busy)/.test(messageOf(error));

function problemOf(error: unknown): string {
  if (isLocked(error)) return "is in use by another process";
  const message = messageOf(error);
  if (/disk is full|disk I\/O|unable to open|readonly|EACCES|Cannot find module/i.test(message)) {
    return `cannot be opened: ${message}`;
  }
  return `is damaged, and was left as it is: ${message}. ${RECOVERY_ADVICE}`;
}

async function rollBack(database: Database): Promise<void> {
  try {
    await database.exec("ROLLBACK");
  } catch {
    // After a full disk or an I/O error, SQLite has rolled back by itself.
  }
}
