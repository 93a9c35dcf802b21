// What Linux's /proc says of a process and its descendants. On other systems it has no threads and no children.
import { readdirSync, readFileSync } from "node:fs";

/** A process can end between any two reads. */
function unlessGone<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

const threadsOf = (pid: number) =>
  unlessGone(() => readdirSync(`/proc/${pid}/task`).map((thread) => `/proc/${pid}/task/${thread}`)) ?? [];

const textOf = (file: string) => unlessGone(() => readFileSync(file, "utf8")) ?? "";

const childrenOf = (thread: string) => textOf(`${thread}/children`).match(/\d+/g)?.map(Number) ?? [];

export function processTree(pid: number): number[] {
  return [pid, ...threadsOf(pid).flatMap(childrenOf).flatMap(processTree)];
}

/** Whether any thread is running, or waiting for a processor or the disk. */
export function isWorking(pid: number): boolean {
  return threadsOf(pid).some(
    (thread) => /\) [RD] [^)]*$/.test(textOf(`${thread}/stat`)) || childrenOf(thread).some(isWorking),
  );
}
