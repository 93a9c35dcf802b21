// What both executables do around their work: they end with their parent, and say why they have failed.
import { closeSync, constants, fstatSync, openSync, statSync, writeSync } from "node:fs";
import { devNull } from "node:os";
import { describeFailure, printable } from "../wire/terminal-text.ts";

const PARENT_POLL_MS = 250;

/** A test that panics or times out never stops its servers. The system then gives them another parent. */
function followParent(parentId: number): void {
  setInterval(() => process.ppid === parentId || process.exit(0), PARENT_POLL_MS).unref();
}

function isStderrDiscarded(): boolean {
  const stderr = fstatSync(process.stderr.fd);
  return stderr.isCharacterDevice() && stderr.rdev === statSync(devNull).rdev;
}

function tryToWrite(path: string, line: string): boolean {
  try {
    const file = openSync(path, constants.O_WRONLY | constants.O_APPEND | constants.O_NONBLOCK);
    writeSync(file, line);
    closeSync(file);
    return true;
  } catch {
    return false;
  }
}

/** envtest discards its servers' stderr. The line then goes to the test's own where Linux shows it, or to the terminal. */
export function tellUser(program: string, message: string): void {
  const line = `wherry: ${program}: ${printable(message)}\n`;
  if (isStderrDiscarded()) [`/proc/${process.ppid}/fd/2`, "/dev/tty"].some((path) => tryToWrite(path, line));
  else process.stderr.write(line);
}

/** The script that starts a stand-in passes its parent's id first, since the parent may end before Node is up. */
export function runStandIn(program: string, start: (args: string[]) => Promise<void>): void {
  const [parentId, ...args] = process.argv.slice(2);
  followParent(Number(parentId));
  // Every acknowledged write is already in the data folder, so there is nothing to finish.
  for (const signal of ["SIGTERM", "SIGINT"]) process.on(signal, () => process.exit(0));
  start(args).catch((error) => {
    tellUser(program, describeFailure(error));
    process.exit(1);
  });
}
