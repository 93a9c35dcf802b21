import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../../model/meta/errors.ts";
import { without } from "../../model/values/json.ts";
import { isWorking, processTree } from "./process-tree.ts";

const OUTPUT_CHARACTERS_MAX = 4_000;
const OUTPUT_LINES_MAX = 15;

export interface OperatorProcess {
  /** How the process ended, in words. Undefined while it runs. */
  readonly ending: string | undefined;
  readonly lastOutput: string;
  isWorking(): boolean;
  /** Kills the process and all that it has started. */
  kill(): Promise<void>;
}

function killIfRunning(pid: number): void {
  try {
    process.kill(pid, "SIGKILL");
  } catch {
    // It has ended by itself.
  }
}

/** A daemon leaves its process group and its parent, so it is known by this variable in its environment. */
const MARK = "WHERRY_EXPLORE_RUN";

/**
 * Starts a shell that kills a process group, and the daemons that it started, when the shell's input closes. That happens
 * even if Wherry itself is killed.
 */
function guardProcesses(pid: number, mark: string): () => Promise<unknown> {
  const daemons = `$(grep -lsxzF -e "${MARK}=$2" /proc/[0-9]*/environ | cut -d/ -f3)`;
  const script = `read line; kill -s KILL -- "-$1"; kill -s KILL ${daemons}`;
  const shell = spawn("/bin/sh", ["-c", script, "guard", String(pid), mark], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  const exited = once(shell, "exit");
  return () => {
    shell.stdin.destroy();
    return exited;
  };
}

interface Surroundings {
  /** A folder that is removed after the run. */
  readonly folder: string;
  readonly kubeconfig: string;
  readonly onOutput: ((text: string) => void) | undefined;
}

function environmentIn(folder: string, kubeconfig: string): NodeJS.ProcessEnv {
  const kubeconfigPath = join(folder, "kubeconfig");
  writeFileSync(kubeconfigPath, kubeconfig, { mode: 0o600 });
  // Inside a pod these variables would lead the operator to the real cluster.
  const inherited = without(process.env, "KUBERNETES_SERVICE_HOST", "KUBERNETES_SERVICE_PORT");
  // kubectl caches discovery by port, so it would leave a folder for each run and could mistake one fork for another.
  return { ...inherited, KUBECONFIG: kubeconfigPath, KUBECACHEDIR: join(folder, "cache") };
}

export async function startOperator(
  [program = "", ...args]: readonly string[],
  { folder, kubeconfig, onOutput }: Surroundings,
): Promise<OperatorProcess> {
  const mark = randomUUID();
  const env = { ...environmentIn(folder, kubeconfig), [MARK]: mark };
  const child = spawn(program, args, { env, detached: true, stdio: ["ignore", "pipe", "pipe"] });
  const { pid } = child;
  if (pid === undefined) {
    const [{ code, message }] = await once(child, "error");
    const problem = code === "ENOENT" ? "command not found" : code === "EACCES" ? "permission denied" : message;
    throw new UserError(`${program}: ${problem}`);
  }
  const killTheRest = guardProcesses(pid, mark);
  const streams = [child.stdout, child.stderr];
  let output = "";
  for (const stream of streams) {
    stream.setEncoding("utf8").on("data", (text: string) => {
      output = (output + text).slice(-OUTPUT_CHARACTERS_MAX);
      onOutput?.(text);
    });
  }
  let ending: string | undefined;
  const ended = once(child, "exit").then(([status, signal]) => {
    ending = signal ? `was ended by ${signal}` : `exited with status ${status}`;
    return killTheRest();
  });
  return {
    get ending() {
      return ending;
    },
    get lastOutput() {
      return output.trimEnd().split("\n").slice(-OUTPUT_LINES_MAX).join("\n");
    },
    isWorking: () => isWorking(pid),
    async kill() {
      // A descendant may have left the group.
      if (!ending) for (const each of [...processTree(pid), -pid]) killIfRunning(each);
      await ended;
      for (const stream of streams) stream.destroy();
    },
  };
}
