import { relative, resolve, sep } from "node:path";

export interface FileNaming {
  /** The top of the repository. Without one, paths are relative to the current folder. */
  readonly top?: string | undefined;
  /** The commit of `--from-git`, with which the names of its files begin. */
  readonly ref?: string | undefined;
}

/** The path from the top of the repository of a file that a report names, at either end. */
export function pathFromTop(file: string, { top = ".", ref }: FileNaming): string {
  if (ref !== undefined && file.startsWith(`${ref}:`)) return file.slice(ref.length + 1);
  return relative(top, resolve(file)).replaceAll(sep, "/");
}
