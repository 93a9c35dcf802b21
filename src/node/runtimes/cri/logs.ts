// The log files that the runtime writes: a line is `TIME STREAM F|P TEXT`, where P marks a piece of a longer one.
import { type FileHandle, open, readFile, rename, stat } from "node:fs/promises";
import { type Clock, sleep } from "../../../model/interfaces/clock.ts";
import type { Log, LogLine } from "../../../model/interfaces/node-gateway.ts";
import { type Cri, ignoreMissing } from "./client.ts";

const FILE_BYTES_MAX = 10 * 2 ** 20;
const POLL_MS = 100;

/** Parses a container's log from chunks that may end anywhere. */
export class LogParser {
  #rest = Buffer.alloc(0);
  /** The unfinished line of each stream. It is kept as bytes, since a piece may end inside a character. */
  readonly #pieces = new Map<string, { atMs: number; bytes: Buffer[] }>();

  push(chunk: Buffer): LogLine[] {
    const lines: LogLine[] = [];
    let bytes = Buffer.concat([this.#rest, chunk]);
    for (let end = bytes.indexOf(10); end >= 0; bytes = bytes.subarray(end + 1), end = bytes.indexOf(10)) {
      const [head, time = "", stream = "", tag] =
        /^(\S+) (\S+) ([FP])\S* /.exec(bytes.toString("latin1", 0, Math.min(end, 80))) ?? [];
      if (!head) continue;
      const line = this.#pieces.get(stream) ?? { atMs: Date.parse(time), bytes: [] };
      line.bytes.push(bytes.subarray(head.length, end));
      this.#pieces.set(stream, line);
      if (tag === "P") continue;
      this.#pieces.delete(stream);
      lines.push({ atMs: line.atMs, text: Buffer.concat(line.bytes).toString() });
    }
    this.#rest = bytes;
    return lines;
  }

  /** What a container that has ended wrote after its last line break. */
  end(): LogLine[] {
    const pieces = [...this.#pieces.values()];
    this.#pieces.clear();
    return pieces.map(({ atMs, bytes }) => ({ atMs, text: Buffer.concat(bytes).toString(), isUnfinished: true }));
  }
}

export async function readLines(path: string): Promise<LogLine[]> {
  const parser = new LogParser();
  return [...parser.push(await readFile(path)), ...parser.end()];
}

async function readOn(file: FileHandle, fromByte: number): Promise<Buffer> {
  const { size } = await file.stat();
  const { buffer, bytesRead } = await file.read(Buffer.alloc(Math.max(size - fromByte, 0)), { position: fromByte });
  return buffer.subarray(0, bytesRead);
}

export async function openLog(cri: Cri, clock: Clock, containerId: string): Promise<Log | undefined> {
  const statusNow = async () => (await cri.call("ContainerStatus", { containerId }).catch(ignoreMissing))?.status;
  const { logPath: path, state } = (await statusNow()) ?? {};
  const present = path && (await readFile(path).catch(() => undefined));
  if (!path || !present) return undefined;
  const parser = new LogParser();

  async function* follow(path: string, fromByte: number, signal: AbortSignal): AsyncIterable<LogLine> {
    let file = await open(path);
    let position = fromByte;
    try {
      while (!signal.aborted) {
        // The container's state and the file are checked before reading, so that nothing written up to then is missed.
        const isRunning = (await statusNow())?.state === "CONTAINER_RUNNING";
        const current = await stat(path).catch(() => undefined);
        const chunk = await readOn(file, position);
        position += chunk.length;
        yield* parser.push(chunk);
        if (current && current.ino !== (await file.stat()).ino) {
          await file.close();
          [file, position] = [await open(path), 0];
        } else if (isRunning) await sleep(clock, POLL_MS, signal);
        else return yield* parser.end();
      }
    } finally {
      await file.close();
    }
  }
  const lines = parser.push(present).concat(state === "CONTAINER_RUNNING" ? [] : parser.end());
  return { lines, follow: (signal) => follow(path, present.length, signal) };
}

/** Rotates a log that has grown too large, and keeps one earlier file. */
export async function rotateLog(cri: Cri, containerId: string, path: string): Promise<void> {
  if (((await stat(path).catch(() => undefined))?.size ?? 0) < FILE_BYTES_MAX) return;
  await rename(path, `${path}.1`);
  await cri.call("ReopenContainerLog", { containerId }).catch(() => rename(`${path}.1`, path));
}
