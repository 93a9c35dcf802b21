import { writeBackupFile } from "../../backup/file.ts";
import { type Backup, backupOf, countOf } from "../../backup/format.ts";
import { BACKUP_PATH } from "../../model/meta/admin-paths.ts";
import { messageOf, UserError } from "../../model/meta/errors.ts";
import type { Json } from "../../model/values/json.ts";
import { printable } from "../../wire/terminal-text.ts";
import { type RunningClusterFlags, withRunningCluster } from "../running-cluster.ts";

export async function backup(file: string, flags: RunningClusterFlags): Promise<void> {
  const values: Json[] = [];
  await withRunningCluster(flags, (transport) =>
    transport.stream({ method: "GET", path: BACKUP_PATH }, (value) => values.push(value)),
  );
  let taken: Backup;
  try {
    taken = backupOf(values);
  } catch (error) {
    throw new UserError(`the server's backup cannot be used: ${messageOf(error)}`, { cause: error });
  }
  await writeBackupFile(file, taken);
  const contents = `${countOf(taken)} objects at revision ${taken.revision}`;
  process.stdout.write(printable(`Wrote ${contents} to ${file}. It holds every Secret and the cluster's keys.\n`));
}
