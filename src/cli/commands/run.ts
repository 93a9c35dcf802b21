import { UserError } from "../../model/meta/errors.ts";
import type { ClusterFlags } from "../cluster-flags.ts";
import { forwardedSignals } from "../forward-signals.ts";
import { launch } from "../launch.ts";
import { runCommand, statusOfSignal } from "../run-command.ts";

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
