// Translates a CRI container status into the agent's `Run`.
import { open } from "node:fs/promises";
import { text } from "node:stream/consumers";
import type { Container } from "../../../model/generated/types.ts";
import type { Run } from "../../runtime.ts";
import { msOf } from "./client.ts";
import type { ContainerStatus } from "./generated/api.ts";
import { IMAGE_ANNOTATION } from "./labels.ts";
import { readLog } from "./logs.ts";

const MESSAGE_BYTES_MAX = 4_096;
const FALLBACK_LINES_MAX = 80;
const FALLBACK_LENGTH_MAX = 2_048;

export const messagePathOf = (logPath: string) => logPath.replace(/\.log$/, ".message");

async function readEnd(path: string): Promise<string> {
  const file = await open(path);
  try {
    const position = Math.max((await file.stat()).size - MESSAGE_BYTES_MAX, 0);
    const { buffer, bytesRead } = await file.read(Buffer.alloc(MESSAGE_BYTES_MAX), { position });
    return buffer.toString("utf8", 0, bytesRead);
  } finally {
    await file.close();
  }
}

async function terminationMessageOf({ logPath, exitCode, message }: ContainerStatus, container: Container) {
  const written = (await readEnd(messagePathOf(logPath)).catch(() => "")) || message;
  if (written || exitCode === 0 || container.terminationMessagePolicy !== "FallbackToLogsOnError") return written;
  const tail = readLog(logPath, { tailLines: FALLBACK_LINES_MAX, sinceMs: 0, timestamps: false });
  return (await text(tail).catch(() => "")).slice(-FALLBACK_LENGTH_MAX);
}

async function exitOf(status: ContainerStatus, container: Container): Promise<Run["exit"]> {
  if (status.state === "CONTAINER_RUNNING") return undefined;
  if (status.state !== "CONTAINER_EXITED")
    return { code: 137, reason: "ContainerStatusUnknown", atMs: msOf(status.createdAt) };
  const message = (await terminationMessageOf(status, container)) || undefined;
  return { code: status.exitCode, reason: status.reason, atMs: msOf(status.finishedAt), message };
}

/**
 * The run that a status describes. It is neither started nor ready, since only the container's supervisor knows that.
 */
export async function runOf(status: ContainerStatus, container: Container, runtimeName: string): Promise<Run> {
  return {
    id: `${runtimeName}://${status.id}`,
    image: status.annotations[IMAGE_ANNOTATION] ?? "",
    imageId: status.imageRef,
    attempt: status.metadata?.attempt ?? 0,
    // A container that failed to start has no start time. Its creation time keeps it from seeming to have run for long.
    startedAtMs: msOf(status.startedAt || status.createdAt),
    hasStarted: false,
    isReady: false,
    exit: await exitOf(status, container),
  };
}
