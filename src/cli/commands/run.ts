import { type ChildProcess, spawn } from "node:child_process";
import { constants } from "node:os";
import { UserError } from "../../model/meta/errors.ts";
import type { ClusterFlags } from "../cluster-flags.ts";
import { forwardedSignals, forwardSignals } from "../forward-signals.ts";
import { launch } from "../launch.ts";
import { printError } from "../terminal.ts";

const statusOfSignal = (signal: NodeJS.Signals) => 128 + constants.signals[signal];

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

function runCommand(program: string, args: readonly string[], env: NodeJS.ProcessEnv): Promise<number> {
  const child = spawn(program, args, { stdio: "inherit", env });
  const stopForwarding = forwardSignals(child);
  return statusOf(child, program).finally(stopForwarding);
}

export async function run([program = "", ...args]: readonly string[], flags: ClusterFlags): Promise<void> {
  if (!program) throw new UserError("the command to run is empty");
  const { kubeconfigPath, applyFiles, stop } = await launch(flags);
  let interruption: NodeJS.Signals | undefined;
  for (const signal of forwardedSignals) {
    process.on(signal, () => {
      interruption = signal;
    });
  }
  let status: number;
  try {
    const { refused } = await applyFiles((line) => process.stderr.write(`${line}\n`));
    if (refused > 0)
      throw new UserError(`${program} was not run, because ${refused} of the objects could not be applied`);
    // USE_EXISTING_CLUSTER makes envtest use this cluster, and not start its own.
    const env = { ...process.env, KUBECONFIG: kubeconfigPath, USE_EXISTING_CLUSTER: "true" };
    status = interruption ? statusOfSignal(interruption) : await runCommand(program, args, env);
  } finally {
    await stop();
  }
  process.exitCode = status;
}
