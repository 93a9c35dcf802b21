// The part of libsql that the store uses, with types that rule out the values on which it crashes.
import { createRequire } from "node:module";

/** libsql aborts the whole process if a boolean is bound, or if a Buffer is the only bound value. */
type SqlValue = string | number | Buffer;

export interface Statement {
  run(...values: SqlValue[]): unknown;
  get(...values: SqlValue[]): Record<string, SqlValue> | undefined;
  iterate(...values: SqlValue[]): Promise<Iterable<Record<string, SqlValue>>>;
}

export interface Database {
  /** Runs on one of libsql's own threads, unlike a statement. */
  exec(sql: string): Promise<void>;
  prepare(sql: string): Promise<Statement>;
  close(): void;
}

/** libsql is a native addon, so it is loaded here and not by an import: a cluster in memory or on etcd runs without it. */
export function openDatabase(path: string): Database {
  const Libsql: new (path: string) => Database = createRequire(import.meta.url)("libsql/promise");
  return new Libsql(path);
}
