// The layout of ConfigMap and Secret volumes, which programs watch: NAME -> ..data/NAME, and ..data -> one version.
import { createHash } from "node:crypto";
import {
  chmodSync,
  chownSync,
  existsSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";

export interface ProjectedFile {
  readonly path: string;
  readonly content: Buffer;
  readonly mode: number;
  readonly uid?: number | undefined;
  readonly gid?: number | undefined;
}

/**
 * Writes a volume's files so that a reader sees all the old ones or all the new. It does nothing if they are unchanged.
 */
export function writeAtomically(folder: string, files: readonly ProjectedFile[]): void {
  const hash = createHash("sha256");
  for (const { content, ...rest } of files) hash.update(JSON.stringify([rest, content.length])).update(content);
  const version = `..${hash.digest("hex").slice(0, 20)}`;
  const paths = files.map(({ path }) => join(".", path));
  const wanted = new Set([version, "..data", ...paths.map((path) => path.split("/")[0] ?? "")]);
  const present = readdirSync(folder);
  if (present.length === wanted.size && present.every((name) => wanted.has(name))) return;

  if (!present.includes(version)) {
    const draft = join(folder, "..draft");
    rmSync(draft, { recursive: true, force: true });
    mkdirSync(draft);
    for (const { path, content, mode, uid = 0, gid = 0 } of files) {
      const target = join(draft, path);
      mkdirSync(dirname(target), { recursive: true });
      writeFileSync(target, content);
      if (uid || gid) chownSync(target, uid, gid);
      chmodSync(target, mode);
    }
    for (const { path, gid } of files) {
      for (let at = join(".", path); at !== "."; at = dirname(at)) {
        const above = join(draft, dirname(at));
        if (gid) chownSync(above, 0, gid);
        // Whatever this process's umask is, any user of the container may pass through.
        chmodSync(above, gid ? 0o2755 : 0o755);
      }
    }
    renameSync(draft, join(folder, version));
  }
  rmSync(join(folder, "..data_tmp"), { force: true });
  symlinkSync(version, join(folder, "..data_tmp"));
  renameSync(join(folder, "..data_tmp"), join(folder, "..data"));
  for (const name of present) if (!wanted.has(name)) rmSync(join(folder, name), { recursive: true, force: true });
  for (const name of wanted) if (!existsSync(join(folder, name))) symlinkSync(join("..data", name), join(folder, name));
}
