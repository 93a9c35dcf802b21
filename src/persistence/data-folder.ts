import { closeSync, existsSync, mkdirSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf, UserError } from "../model/meta/errors.ts";
import type { ClusterKeys } from "../pki/cluster-keys.ts";
import type { ReplicaFailure } from "../store/etcd/replica.ts";
import { LocalStore } from "../store/local-store.ts";
import { RECOVERY_ADVICE, SqliteJournal } from "../store/sqlite/journal.ts";
import type { Store } from "../store/store.ts";
import { writePrivateFile } from "./private-file.ts";

/** What a cluster remembers beside its objects, so that a kubeconfig outlives a restart. */
export interface ServerState {
  readonly identity: ClusterKeys;
  readonly port: number | undefined;
  /** The port came from a backup, so another is chosen if it is in use. */
  readonly isPortTentative?: boolean | undefined;
}

/** Where a cluster is kept between starts. */
export interface Persistence {
  readonly store: Store;
  /** What the last start saved. Undefined in a new folder. */
  readonly saved: ServerState | undefined;
  save(state: ServerState): void;
  /** Resolves if a shared store is lost, or has compacted what this server has yet to read. */
  readonly lost?: Promise<ReplicaFailure>;
  /** Other servers may write to the store. */
  readonly isShared?: boolean;
}

function readServerState(path: string): ServerState | undefined {
  if (!existsSync(path)) return undefined;
  const { identity, port, isPortTentative }: Partial<ServerState> = JSON.parse(readFileSync(path, "utf8"));
  if (!identity?.authority?.key || !identity.admin?.key || !identity.signingKey || !port)
    throw new Error("it is incomplete");
  return { identity, port, isPortTentative };
}

/** Opens a data folder, and locks it until its store is closed. */
export async function openDataFolder(folder: string): Promise<Persistence> {
  const databasePath = join(folder, "wherry.db");
  const settingsPath = join(folder, "settings.json");
  // settings.json is written after the database, so an empty or missing database beside it has lost its contents.
  const mustHaveData = existsSync(settingsPath);
  if (mustHaveData && !existsSync(databasePath))
    throw new UserError(`${databasePath} is missing, although the folder has held a cluster. ${RECOVERY_ADVICE}`);
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    // The database will hold Secrets. SQLite gives its own files the mode of this one.
    if (!existsSync(databasePath)) closeSync(openSync(databasePath, "a", 0o600));
  } catch (error) {
    throw new UserError(`cannot use ${folder} as a data folder: ${messageOf(error)}`, { cause: error });
  }
  const store = new LocalStore(await SqliteJournal.open(databasePath, { mustHaveData }), setImmediate);
  try {
    const saved = readServerState(settingsPath);
    return { store, saved, save: (next) => writePrivateFile(settingsPath, JSON.stringify(next)) };
  } catch (error) {
    await store.close();
    // JSON.parse's own message would quote the keys.
    const problem = error instanceof SyntaxError ? "it is not JSON" : messageOf(error);
    throw new UserError(`${settingsPath} is damaged, and was left as it is: ${problem}`);
  }
}
