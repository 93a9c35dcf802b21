// The mounts that Wherry makes on the host, all of them under its own folder.
import {
  closeSync,
  constants,
  fchmodSync,
  fstatSync,
  mkdirSync,
  openSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { rm } from "node:fs/promises";
import { dirname, isAbsolute } from "node:path";
import { runProgram } from "../programs.ts";

/** This flag opens a path without opening its content, so that opening a pipe or a device has no effect. */
const O_PATH = 0o10000000;

const isWithin = (folder: string, path: string) => `${path}/`.startsWith(folder === "/" ? folder : `${folder}/`);

function mountsUnder(folder: string): string[] {
  const unescaped = (path = "") =>
    path.replace(/\\(\d{3})/g, (_, code) => String.fromCharCode(Number.parseInt(code, 8)));
  const lines = readFileSync("/proc/self/mountinfo", "utf8").split("\n");
  return lines.map((line) => unescaped(line.split(" ")[4])).filter((path) => isWithin(folder, path));
}

/** Unmounts and deletes a folder. It never deletes through a mount, whose files belong to a claim or to the host. */
export async function removeFolder(folder: string): Promise<void> {
  for (const path of mountsUnder(folder).reverse()) {
    await runProgram("umount", ["--lazy", "--no-canonicalize", path]).catch((error) => {
      // The mount may have gone since it was listed.
      if (mountsUnder(path).includes(path)) throw error;
    });
  }
  if (mountsUnder(folder).length > 0) throw new Error(`${folder} still has mounts`);
  await rm(folder, { recursive: true, force: true });
}

export async function mountMemory(folder: string, bytesMax: number): Promise<void> {
  if (statSync(folder).dev !== statSync(dirname(folder)).dev) return;
  await runProgram("mount", ["-t", "tmpfs", ...(bytesMax ? ["-o", `size=${bytesMax}`] : []), "tmpfs", folder]);
}

/**
 * Opens a path in a volume, making missing folders. Containers can swap links meanwhile, so each step starts from the
 * descriptor of the last, and it is the descriptor that is checked.
 */
export function openSubPath(volume: string, subPath: string): number {
  const root = realpathSync(volume);
  const steps = subPath.split("/").filter((step) => step && step !== ".");
  if (isAbsolute(subPath) || steps.includes("..")) throw new Error(`subPath "${subPath}" must stay in its volume`);
  let descriptor = openSync(root, O_PATH);
  for (const step of steps) {
    const parent = descriptor;
    const path = `/proc/self/fd/${parent}/${step}`;
    try {
      const isNew = !statSync(path, { throwIfNoEntry: false });
      if (isNew) mkdirSync(path);
      descriptor = openSync(path, isNew ? constants.O_DIRECTORY | constants.O_NOFOLLOW : O_PATH);
      if (!isWithin(root, readlinkSync(`/proc/self/fd/${descriptor}`))) {
        closeSync(descriptor);
        throw new Error(`subPath "${subPath}" leads out of its volume`);
      }
      if (isNew) fchmodSync(descriptor, statSync(root).mode);
    } finally {
      closeSync(parent);
    }
  }
  return descriptor;
}

/** Bind-mounts a path in a volume at `target`, where no container can redirect it. */
export async function bindSubPath(volume: string, subPath: string, target: string): Promise<void> {
  await removeFolder(target);
  const descriptor = openSubPath(volume, subPath);
  try {
    const isFolder = fstatSync(descriptor).isDirectory();
    mkdirSync(isFolder ? target : dirname(target), { recursive: true });
    if (!isFolder) writeFileSync(target, "");
    await runProgram("mount", ["--no-canonicalize", "--bind", `/proc/${process.pid}/fd/${descriptor}`, target]);
  } finally {
    closeSync(descriptor);
  }
}
