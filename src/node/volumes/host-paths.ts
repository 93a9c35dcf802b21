// Volumes that are places on the host: hostPath, and the folders behind claims.
import { chmodSync, mkdirSync, type Stats, statSync, writeFileSync } from "node:fs";
import { chmod, lchown, lstat, readdir } from "node:fs/promises";
import { join } from "node:path";
import type { View } from "../../informers/view.ts";
import { persistentVolumeClaims, persistentVolumes } from "../../model/generated/resources.ts";
import type { HostPathVolumeSource, PersistentVolume } from "../../model/generated/types.ts";
import { PROVISIONED_FOLDER } from "../../model/kinds/provisioning.ts";
import type { ObjectName } from "../../model/meta/object.ts";
import { own } from "../../model/values/json.ts";

const checks: Record<string, [noun: string, holds: (stats: Stats) => boolean]> = {
  Directory: ["directory", (stats) => stats.isDirectory()],
  File: ["file", (stats) => stats.isFile()],
  Socket: ["socket file", (stats) => stats.isSocket()],
  CharDevice: ["character device", (stats) => stats.isCharacterDevice()],
  BlockDevice: ["block device", (stats) => stats.isBlockDevice()],
};

export function prepareHostPath({ path, type }: HostPathVolumeSource): string {
  const isMissing = !statSync(path, { throwIfNoEntry: false });
  if (isMissing && type === "DirectoryOrCreate") mkdirSync(path, { recursive: true, mode: 0o755 });
  if (isMissing && type === "FileOrCreate") writeFileSync(path, "", { mode: 0o644 });
  const [noun, holds] = own(checks, type?.replace("OrCreate", "") ?? "") ?? [];
  const stats = statSync(path, { throwIfNoEntry: false });
  if (holds && !(stats && holds(stats))) throw new Error(`hostPath type check failed: ${path} is not a ${noun}`);
  return path;
}

/** The folder that Wherry keeps for a volume of its own provisioning. */
export function provisionedFolderOf({ metadata, spec }: PersistentVolume): string | undefined {
  const folder = join(PROVISIONED_FOLDER, metadata.name);
  return spec.hostPath?.path === folder ? folder : undefined;
}

export function prepareClaim(view: View, claimName: ObjectName): { path: string; supportsFsGroup: boolean } {
  const name = view.get(persistentVolumeClaims, claimName)?.spec.volumeName ?? "";
  const volume = view.get(persistentVolumes, { name });
  if (!volume) throw new Error(`persistentvolumeclaim "${claimName.name}" is not bound`);
  const { hostPath, local } = volume.spec;
  const folder = provisionedFolderOf(volume);
  if (folder) {
    mkdirSync(PROVISIONED_FOLDER, { recursive: true, mode: 0o700 });
    if (mkdirSync(folder, { recursive: true })) chmodSync(folder, 0o777);
    return { path: folder, supportsFsGroup: true };
  }
  if (local) return { path: prepareHostPath({ path: local.path, type: "Directory" }), supportsFsGroup: true };
  if (hostPath) return { path: prepareHostPath(hostPath), supportsFsGroup: false };
  throw new Error(`persistentvolume "${name}" is neither hostPath nor local, and no other type is supported`);
}

/**
 * Applies `fsGroup` to a tree. The root is changed last, so a root that has the group shows that the whole tree has it.
 */
export async function applyFsGroup(path: string, gid: number, { skipsIfRootMatches = false } = {}): Promise<void> {
  const stats = await lstat(path);
  if (stats.isSymbolicLink() || (skipsIfRootMatches && stats.gid === gid && stats.mode & 0o2000)) return;
  if (stats.isDirectory()) for (const name of await readdir(path)) await applyFsGroup(join(path, name), gid);
  await lchown(path, stats.uid, gid);
  await chmod(path, stats.mode | (stats.isDirectory() ? 0o2770 : 0o660));
}
