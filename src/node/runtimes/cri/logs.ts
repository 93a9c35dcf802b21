// The log files that the runtime writes: a line is `TIME STREAM F|P TEXT`, where P marks a piece of a longer one.
import { type FileHandle, open, rename, stat } from "node:fs/promises";
import { type Clock, sleep } from "../../../model/interfaces/clock.ts";
import type { Log, LogRequest } from "../../../model/interfaces/node-gateway.ts";
import { ignoreAbsent } from "../../files.ts";
import { type Cri, ignoreMissing } from "./client.ts";

const FILE_BYTES_MAX = 10 * 2 ** 20;
const BLOCK_BYTES = 2 ** 16;
const POLL_MS = 100;
const LINE_BREAK = 10;

type LogSelection = Pick<LogRequest, "tailLines" | "sinceMs" | "timestamps">;

/** The runtime drops a time's trailing zeros, and a kubelet shows all nine digits. */
const withNanoseconds = (time: string) =>
  time.replace(/(?:\.(\d+))?(?=Z|[+-]\d\d:\d\d$)/, (_, digits = "") => `.${digits.padEnd(9, "0")}`);

/** Turns a log file into the container's output, from blocks that may end anywhere. Latin-1 keeps every byte as it is. */
class LogDecoder {
  readonly #selection: LogSelection;
  #rest = "";
  #isAtLineStart = true;

  constructor(selection: LogSelection) {
    this.#selection = selection;
  }

  decode(block: Buffer): Buffer {
    const { sinceMs, timestamps } = this.#selection;
    const lines = (this.#rest + block.toString("latin1")).split("\n");
    this.#rest = lines.pop() ?? "";
    let output = "";
    for (const line of lines) {
      const [head, time = "", tag] = /^(\S+) \S+ ([FP])\S* /.exec(line) ?? [];
      if (!head || (sinceMs > 0 && Date.parse(time) < sinceMs)) continue;
      if (timestamps && this.#isAtLineStart) output += `${withNanoseconds(time)} `;
      this.#isAtLineStart = tag === "F";
      output += line.slice(head.length) + (this.#isAtLineStart ? "\n" : "");
    }
    return Buffer.from(output, "latin1");
  }
}

async function readBlock(file: FileHandle, position: number, end: number): Promise<Buffer> {
  const { buffer, bytesRead } = await file.read(Buffer.alloc(Math.min(end - position, BLOCK_BYTES)), { position });
  return buffer.subarray(0, bytesRead);
}

/** Where the last lines of a file begin. As for a kubelet, each piece of a long line counts as one. */
async function startOfTail(file: FileHandle, size: number, lineCount: number): Promise<number> {
  let breaks = 0;
  for (let end = size; end > 0; end -= BLOCK_BYTES) {
    const start = Math.max(end - BLOCK_BYTES, 0);
    const block = await readBlock(file, start, end);
    for (let at = block.length - 1; at >= 0; at--)
      if (block[at] === LINE_BREAK && ++breaks > lineCount) return start + at + 1;
  }
  return 0;
}

/** A log has only its rotated name until the runtime reopens it, and none once its container is removed. */
async function openNewest(path: string): Promise<FileHandle | undefined> {
  for (const name of [path, `${path}.1`]) {
    const file = await open(name).catch(ignoreAbsent);
    if (file) return file;
  }
  return undefined;
}

/** Reads a log a block at a time. At its end, `awaitMore` says whether to look again, also in a file that replaced it. */
export async function* readLog(path: string, selection: LogSelection, awaitMore = async () => false): Log {
  const decoder = new LogDecoder(selection);
  let file = await openNewest(path);
  let isReplaced = false;
  try {
    let position = selection.tailLines === undefined ? 0 : undefined;
    while (file) {
      const current = await stat(path).catch(() => undefined);
      const { size, ino } = await file.stat();
      // The tail is counted back from where this read will end, since the file may grow meanwhile.
      position ??= await startOfTail(file, size, selection.tailLines ?? 0);
      for (; position < size; position = Math.min(position + BLOCK_BYTES, size)) {
        const output = decoder.decode(await readBlock(file, position, size));
        if (output.length > 0) yield output;
      }
      if (isReplaced) {
        await file.close();
        [file, position, isReplaced] = [await openNewest(path), 0, false];
        continue;
      }
      // The runtime makes the new file before it stops writing the old, which is therefore read once more.
      isReplaced = current !== undefined && current.ino !== ino;
      if (!(await awaitMore()) && !isReplaced) return;
    }
  } finally {
    await file?.close();
  }
}

export async function openLog(
  { cri, clock }: { cri: Cri; clock: Clock },
  containerId: string,
  request: LogRequest,
  signal: AbortSignal,
): Promise<Log | undefined> {
  const statusNow = async () => (await cri.call("ContainerStatus", { containerId }).catch(ignoreMissing))?.status;
  const status = await statusNow();
  let isRunning = status?.state === "CONTAINER_RUNNING";
  if (!status || !(isRunning || (await stat(status.logPath).catch(ignoreAbsent)))) return undefined;
  return readLog(status.logPath, request, async () => {
    if (!request.follow || !isRunning) return false;
    await sleep(clock, POLL_MS, signal);
    isRunning = (await statusNow())?.state === "CONTAINER_RUNNING";
    return !signal.aborted;
  });
}

/** Rotates a log that has grown too large, and keeps one earlier file. */
export async function rotateLog(cri: Cri, containerId: string, path: string): Promise<void> {
  if (((await stat(path).catch(() => undefined))?.size ?? 0) < FILE_BYTES_MAX) return;
  await rename(path, `${path}.1`);
  await cri.call("ReopenContainerLog", { containerId }).catch(() => rename(`${path}.1`, path));
}
