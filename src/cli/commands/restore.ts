import { resolve } from "node:path";
import { readBackupFile } from "../../backup/file.ts";
import { countOf } from "../../backup/format.ts";
import { restoreToEtcd, restoreToFolder } from "../../backup/restore.ts";
import { printable } from "../../wire/terminal-text.ts";
import { defaultDataFolder, etcdOptionsOf, type StoreFlags } from "../store-flags.ts";

export async function restore(file: string, flags: StoreFlags & { readonly dataDir?: string }): Promise<void> {
  const etcd = await etcdOptionsOf(flags);
  const folder = resolve(flags.dataDir ?? defaultDataFolder());
  const backup = await readBackupFile(file);
  await (etcd ? restoreToEtcd(backup, etcd) : restoreToFolder(backup, folder));
  const done = `Restored ${countOf(backup)} objects to ${etcd ? "etcd" : folder}.`;
  process.stdout.write(printable(`${done} \`wherry up\` with the same flags starts the cluster.\n`));
}
