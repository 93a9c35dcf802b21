import type { WebSocket } from "ws";
import type { Cluster } from "../../cluster/cluster.ts";
import { messageOf, StatusError, UserError } from "../../model/meta/errors.ts";
import type { ReportError } from "../../model/telemetry/report-error.ts";
import type { Reply, Request, Subject, Update } from "../protocol.ts";
import type { Feed } from "./change-notifier.ts";
import { runCommand } from "./commands.ts";
import { draw } from "./pages/index.ts";
import { observe } from "./reader.ts";
import { Changes } from "./update-tracker.ts";

const PAUSE_MS_MIN = 80;
const HEARTBEAT_MS = 1000;
/** The pause after an update is this many times its cost, so that a page takes a bounded share of the server. */
const PAUSE_PER_COST = 8;
const POLICY_VIOLATION = 1008;

function parseRequest(text: string): Request | undefined {
  try {
    const request = JSON.parse(text);
    return request.type === "command" || (request.type === "watch" && request.subject.view) ? request : undefined;
  } catch {
    return undefined;
  }
}

/** Serves one browser until its socket closes. */
export function runSession(socket: WebSocket, cluster: Cluster, feed: Feed, reportError: ReportError): void {
  let watch: { readonly id: number; readonly subject: Subject; readonly changes: Changes } | undefined;
  let due: NodeJS.Timeout | undefined;
  let pauseMs = PAUSE_MS_MIN;
  const send = (message: Update | Reply) => socket.send(JSON.stringify(message));

  function update(): void {
    // A browser that reads slowly gets fewer updates, each with all that it missed.
    if (!watch || socket.bufferedAmount > 0) return;
    const startMs = performance.now();
    const seen = observe(cluster);
    try {
      const changed = watch.changes.upTo(draw(watch.subject, seen, feed.timelines));
      send({ type: "update", id: watch.id, nowMs: seen.nowMs, canWind: cluster.simulation.canWind, ...changed });
    } catch (error) {
      reportError("drawing a page of the dashboard", error);
      watch = undefined;
    }
    pauseMs = Math.max(PAUSE_MS_MIN, Math.min((performance.now() - startMs) * PAUSE_PER_COST, HEARTBEAT_MS));
  }

  function updateSoon(): void {
    due ??= setTimeout(() => {
      due = undefined;
      update();
    }, pauseMs);
  }

  async function serve(request: Request): Promise<void> {
    await feed.synced();
    if (request.type === "command") {
      send({ type: "reply", id: request.id, result: await runCommand(cluster, request.name, request.input) });
    } else {
      watch = { id: request.id, subject: request.subject, changes: new Changes() };
      update();
    }
  }

  const unsubscribe = feed.subscribe(updateSoon);
  const heartbeat = setInterval(updateSoon, HEARTBEAT_MS);
  socket.on("message", (data) => {
    const request = parseRequest(String(data));
    if (!request) return socket.close(POLICY_VIOLATION, "that is neither a watch nor a command");
    serve(request).catch((error) => {
      if (!(error instanceof StatusError || error instanceof UserError)) reportError("serving the dashboard", error);
      send({ type: "reply", id: request.id, error: messageOf(error) });
    });
  });
  socket.on("error", () => socket.terminate());
  socket.on("close", () => {
    unsubscribe();
    clearInterval(heartbeat);
    clearTimeout(due);
  });
}
