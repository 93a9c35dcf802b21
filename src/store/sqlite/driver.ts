import { createRequire } from "node:module";

/** libsql aborts the whole process if a boolean is bound, or a Buffer with nothing beside it. */
type Value = string | number | Buffer;

export interface Statement {
  run(...values: Value[]): unknown;
  get(...values: Value[]): Record<string, Value> | undefined;
  iterate(...values: Value[]): Iterable<Record<string, Value>>;
}

export interface Database {
  exec(sql: string): void;
  prepare(sql: string): Statement;
  close(): void;
}

type Driver = new (path: string) => Database;

/** Node's own SQLite where it is complete (22.13 and later), else libsql. Each reads the other's files. */
export function openDatabase(path: string): Database {
  const require = createRequire(import.meta.url);
  const [major = 0, minor = 0] = process.versions.node.split(".").map(Number);
  if (major < 22 || (major === 22 && minor < 13) || major === 23) return new (require("libsql") as Driver)(path);
  // Node 22 calls the module experimental on loading, which no user of ours can act on.
  const { emitWarning } = process;
  process.emitWarning = () => {};
  try {
    return new (require("node:sqlite") as { DatabaseSync: Driver }).DatabaseSync(path);
  } finally {
    process.emitWarning = emitWarning;
  }
}
