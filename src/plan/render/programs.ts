import { execFile } from "node:child_process";
import { mkdtemp, realpath, rm } from "node:fs/promises";
import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import pLimit from "p-limit";
import { UserError } from "../../model/meta/errors.ts";

const OUTPUT_BYTES_MAX = 256 * 2 ** 20;

/** Something that rendering needs cannot be had. Unlike other errors, it is no fault of the files. */
export class UnavailableError extends UserError {}

export class MissingProgramError extends UnavailableError {}

interface ProgramOptions {
  /** What the program is run for. In an error, it completes "cannot …". */
  readonly purpose: string;
  readonly input?: string | undefined;
  readonly env?: NodeJS.ProcessEnv;
  readonly cwd?: string;
  /** Runs the program, which is then a whole command line, through the shell. */
  readonly shell?: boolean;
  readonly timeoutMs?: number;
}

/** A program that downloads mostly waits, so a few more run than there are processors. */
const limit = pLimit(availableParallelism() + 2);

/** Runs a program from the user's PATH, and gives its standard output. */
export function outputOf(program: string, args: readonly string[], options: ProgramOptions): Promise<string> {
  const { purpose, input, env, cwd, shell, timeoutMs: timeout } = options;
  const run = (resolve: (output: string) => void, reject: (error: Error) => void) => {
    const settings = { maxBuffer: OUTPUT_BYTES_MAX, env: { ...process.env, ...env }, cwd, shell, timeout };
    const child = execFile(program, args, settings, (cause, stdout, stderr) => {
      if (!cause) return resolve(stdout);
      if (cause.code === "ENOENT")
        return reject(new MissingProgramError(`cannot ${purpose}: ${program} is not on the path`));
      if (cause.killed) return reject(new UnavailableError(`cannot ${purpose}: ${program} did not end in time`));
      reject(new UserError(`cannot ${purpose}: ${stderr.trim() || cause.message}`, { cause }));
    });
    // Writing fails if the program exits without reading, and its exit status already reports that.
    child.stdin?.on("error", () => {}).end(input);
  };
  return limit(() => new Promise(run));
}

export async function inTemporaryFolder<T>(work: (folder: string) => Promise<T>): Promise<T> {
  const folder = await realpath(await mkdtemp(join(tmpdir(), "wherry-plan-")));
  try {
    return await work(folder);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
