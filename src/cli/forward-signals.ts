// Passes signals on to a command so that each reaches it once. A terminal sends Ctrl-C to the whole process group, which
// the command is in, while `kill` may name Wherry alone. Node does not say which it was, so a second process in the
// group is used to tell: it gets only the signals that were sent to the group.
import { type ChildProcess, spawn } from "node:child_process";

export const forwardedSignals = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const;

/** A parent in the same group, such as npm, sends its own copy of the group's signal within this time. */
const PARENT_COPY_MS = 500;
const QUIT_STATUS = 3;

/** Starts a shell that waits for a signal. Returns a function that ends it, and gives the signal that it had got. */
function watchProcessGroup(): () => Promise<NodeJS.Signals | undefined> {
  // SIGQUIT is trapped, because it would otherwise leave a core dump.
  const script = `trap 'exit ${QUIT_STATUS}' QUIT; read line; exit 0`;
  const shell = spawn("/bin/sh", ["-c", script], { stdio: ["pipe", "ignore", "ignore"] });
  const received = new Promise<NodeJS.Signals | undefined>((resolve) => {
    shell.on("exit", (code, signal) => resolve(code === QUIT_STATUS ? "SIGQUIT" : (signal ?? undefined)));
    shell.on("error", () => resolve(undefined));
  });
  return () => {
    shell.stdin.destroy();
    return received;
  };
}

/** Whether the command has left Wherry's process group for one of its own, as `timeout` does. */
function leadsProcessGroup({ pid }: ChildProcess): boolean {
  try {
    return pid !== undefined && process.kill(-pid, 0);
  } catch {
    return false;
  }
}

/** Sends the command each signal that Wherry gets and that it does not. Returns a function that stops doing so. */
export function forwardSignals(command: ChildProcess): () => void {
  // On Windows every signal comes from the console, which tells all its processes.
  if (process.platform === "win32") return () => {};
  let endWatch = watchProcessGroup();
  const sentToGroupAtMs = new Map<NodeJS.Signals, number>();
  let forwarding = Promise.resolve();

  function onSignal(signal: NodeJS.Signals): void {
    const nowMs = performance.now();
    const watching = endWatch();
    endWatch = watchProcessGroup();
    // Signals are judged in order, since a copy is recognised by the signal before it.
    forwarding = forwarding.then(async () => {
      const sentToGroup = await watching;
      if (sentToGroup) {
        sentToGroupAtMs.set(sentToGroup, nowMs);
        if (leadsProcessGroup(command)) command.kill(sentToGroup);
      }
      const atMs = sentToGroupAtMs.get(signal);
      if (atMs === undefined || nowMs - atMs > PARENT_COPY_MS) command.kill(signal);
    });
  }

  for (const signal of forwardedSignals) process.on(signal, onSignal);
  return () => {
    for (const signal of forwardedSignals) process.off(signal, onSignal);
    void endWatch();
  };
}
