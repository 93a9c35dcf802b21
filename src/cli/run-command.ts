import { type ChildProcess, spawn } from "node:child_process";
import { constants } from "node:os";
import { forwardSignals } from "./forward-signals.ts";
import { printError } from "./terminal.ts";

export const statusOfSignal = (signal: NodeJS.Signals) => 128 + constants.signals[signal];

/** Resolves with the child's exit status, as a shell would report it. */
function statusOf(child: ChildProcess, program: string): Promise<number> {
  return new Promise((resolve) => {
    child.on("exit", (code, signal) => resolve(signal ? statusOfSignal(signal) : (code ?? 1)));
    child.on("error", ({ code, message }: NodeJS.ErrnoException) => {
      printError(
        `${program}: ${code === "ENOENT" ? "command not found" : code === "EACCES" ? "permission denied" : message}`,
      );
      resolve(code === "ENOENT" ? 127 : 126);
    });
  });
}

export function runCommand(program: string, args: readonly string[], env: NodeJS.ProcessEnv): Promise<number> {
  const child = spawn(program, args, { stdio: "inherit", env });
  const stopForwarding = forwardSignals(child);
  return statusOf(child, program).finally(stopForwarding);
}
