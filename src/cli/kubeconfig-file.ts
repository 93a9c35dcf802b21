import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { messageOf, UserError } from "../model/meta/errors.ts";
import { writePrivateFile } from "../persistence/private-file.ts";

export interface KubeconfigFile {
  readonly path: string;
  write(text: string): void;
  /** Removes it, if nobody asked for it to be in a particular place. */
  discard(): void;
}

/** kubectl rewrites our file as YAML when it changes a context, so this goes by the names in it. */
function isOurs(text: string): boolean {
  const count = (pattern: RegExp) => text.match(pattern)?.length ?? 0;
  return text.trim() === "" || (text.includes("wherry-admin") && count(/\bserver"?:/g) === 1);
}

/** Refuses, before anything starts, a path that holds some other file: above all the user's own kubeconfig. */
export function kubeconfigFileAt(requested: string | undefined): KubeconfigFile {
  const temporary = requested ? undefined : mkdtempSync(join(tmpdir(), "wherry-"));
  const path = requested ? resolve(requested) : join(temporary ?? "", "kubeconfig");
  const exists = existsSync(path);
  if (exists && (!statSync(path).isFile() || !isOurs(readFileSync(path, "utf8")))) {
    throw new UserError(`${path} was not written by Wherry, and is left alone; give --kubeconfig a new file`);
  }
  return {
    path,
    write(text) {
      try {
        mkdirSync(dirname(path), { recursive: true });
        writePrivateFile(exists ? realpathSync(path) : path, text, { isDurable: false });
      } catch (error) {
        throw new UserError(`cannot write the kubeconfig ${path}: ${messageOf(error)}`, { cause: error });
      }
    },
    discard: () => temporary && rmSync(temporary, { recursive: true, force: true }),
  };
}
