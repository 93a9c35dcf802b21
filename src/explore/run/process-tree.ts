// What Linux's /proc says of a process and its descendants. On other systems it has no threads and no children.
import { readdirSync, readFileSync } from "node:fs";

/** A process can end between any two reads. */
function unlessGone<T>(read: () => T[]): T[] {
  try {
    return read();
  } catch {
    return [];
  }
}

const threadsOf = (pid: number) =>
  unlessGone(() => readdirSync(`/proc/${pid}/task`).map((thread) => `/proc/${pid}/task/${thread}`));

export function processTree(pid: number): number[] {
  const children = threadsOf(pid).flatMap((thread) =>
    unlessGone(() => readFileSync(`${thread}/children`, "latin1").match(/\d+/g) ?? []),
  );
  return [pid, ...children.map(Number).flatMap(processTree)];
}

/** Whether any thread is running, or waiting for a processor or the disk. */
export function isWorking(pid: number): boolean {
  return processTree(pid)
    .flatMap(threadsOf)
    .flatMap((thread) => unlessGone(() => [readFileSync(`${thread}/stat`, "latin1")]))
    .some((stat) => /\) [RD] [^)]*$/.test(stat));
}
