import { execFile } from "node:child_process";
import { mkdtemp, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { UserError } from "../../model/meta/errors.ts";

const OUTPUT_BYTES_MAX = 256 * 2 ** 20;

interface ProgramOptions {
  /** What the program is run for. In an error, it completes "cannot …". */
  readonly purpose: string;
  readonly input?: string | undefined;
  readonly env?: NodeJS.ProcessEnv;
}

/** Runs a program from the user's PATH without a shell, and gives its standard output. */
export function outputOf(
  program: string,
  args: readonly string[],
  { purpose, input, env }: ProgramOptions,
): Promise<string> {
  return new Promise((resolve, reject) => {
    const options = { maxBuffer: OUTPUT_BYTES_MAX, env: { ...process.env, ...env } };
    const child = execFile(program, args, options, (cause, stdout, stderr) => {
      if (!cause) return resolve(stdout);
      const problem = cause.code === "ENOENT" ? `${program} is not on the path` : stderr.trim() || cause.message;
      reject(new UserError(`cannot ${purpose}: ${problem}`, { cause }));
    });
    // Writing fails if the program exits without reading, and its exit status already reports that.
    child.stdin?.on("error", () => {}).end(input);
  });
}

export async function inTemporaryFolder<T>(work: (folder: string) => Promise<T>): Promise<T> {
  const folder = await realpath(await mkdtemp(join(tmpdir(), "wherry-plan-")));
  try {
    return await work(folder);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
