/** A handler for `.catch()` that ignores a file that does not exist, and rethrows every other error. */
export function ignoreAbsent(error: NodeJS.ErrnoException): undefined {
  if (error.code === "ENOENT") return undefined;
  throw error;
}
