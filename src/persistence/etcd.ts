import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf, StatusError, UserError } from "../model/meta/errors.ts";
import type { ReportError } from "../model/telemetry/report-error.ts";
import { type EtcdOptions, EtcdStore } from "../store/etcd/etcd-store.ts";
import { realClock } from "../time/real-clock.ts";
import type { Persistence } from "./data-folder.ts";
import { writePrivateFile } from "./private-file.ts";
import { sharedIdentity } from "./stored-identity.ts";

/** For `.catch()`: turns a failure of the store into a message for the user. */
export function asEtcdError(error: unknown): never {
  if (!(error instanceof StatusError)) throw error;
  throw new UserError(`cannot use etcd: ${messageOf(error.cause ?? error)}`, { cause: error });
}

function lastPortIn(folder: string, path: string): number | undefined {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    return existsSync(path) ? Number(readFileSync(path, "utf8")) || undefined : undefined;
  } catch (error) {
    throw new UserError(`cannot use ${folder} as a data folder: ${messageOf(error)}`, { cause: error });
  }
}

/** The objects and the keys are in etcd. The data folder has only what is this server's own: its port. */
export async function openEtcd(
  options: EtcdOptions,
  folder: string | undefined,
  reportError: ReportError,
): Promise<Persistence> {
  const portPath = join(folder ?? "", "port");
  const port = folder ? lastPortIn(folder, portPath) : undefined;
  const store = await EtcdStore.open(options, realClock, reportError).catch(asEtcdError);
  try {
    return {
      store,
      saved: { identity: await sharedIdentity(store), port },
      save: (state) => folder && writePrivateFile(portPath, `${state.port}\n`),
      lost: store.lost,
      isShared: true,
    };
  } catch (error) {
    await store.close();
    return asEtcdError(error);
  }
}
