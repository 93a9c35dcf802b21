import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { messageOf, UserError } from "../model/meta/errors.ts";
import { writePrivateFile } from "../persistence/private-file.ts";

export interface KubeconfigFile {
  readonly path: string;
  write(text: string): void;
  /** Removes the file if it is a temporary one. A file at a path that the user chose stays. */
  discard(): void;
}

/** kubectl reformats a kubeconfig that it edits, so Wherry's is recognised by its user and its single server. */
function isWherryKubeconfig(text: string): boolean {
  const count = (pattern: RegExp) => text.match(pattern)?.length ?? 0;
  return text.trim() === "" || (text.includes("wherry-admin") && count(/\bserver"?:/g) === 1);
}

const isPrivate = (path: string) => (statSync(path).mode & 0o077) === 0;

function replace(path: string, text: string): void {
  try {
    writePrivateFile(path, text, { isDurable: false });
  } catch (error) {
    // A full disk has no room for a second file, but still has the room of this one.
    if ((error as NodeJS.ErrnoException).code !== "ENOSPC" || !isPrivate(path)) throw error;
    writeFileSync(path, text);
  }
}

/** Refuses a path that holds a file which Wherry did not write, so that a user's own kubeconfig is never replaced. */
export function kubeconfigFileAt(requested: string | undefined): KubeconfigFile {
  const temporary = requested ? undefined : mkdtempSync(join(tmpdir(), "wherry-"));
  const path = requested ? resolve(requested) : join(temporary ?? "", "kubeconfig");
  const exists = existsSync(path);
  if (exists && (!statSync(path).isFile() || !isWherryKubeconfig(readFileSync(path, "utf8")))) {
    throw new UserError(`${path} was not written by Wherry, and is left alone; give --kubeconfig a new file`);
  }
  return {
    path,
    write(text) {
      try {
        if (exists && isPrivate(path) && readFileSync(path, "utf8") === text) return;
        mkdirSync(dirname(path), { recursive: true });
        if (exists) replace(realpathSync(path), text);
        else writePrivateFile(path, text, { isDurable: false });
      } catch (error) {
        throw new UserError(`cannot write the kubeconfig ${path}: ${messageOf(error)}`, { cause: error });
      }
    },
    discard: () => temporary && rmSync(temporary, { recursive: true, force: true }),
  };
}
