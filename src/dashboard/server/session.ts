import type { WebSocket } from "ws";
import type { Cluster } from "../../cluster/cluster.ts";
import { messageOf, StatusError, UserError } from "../../model/meta/errors.ts";
import type { ReportError } from "../../model/telemetry/report-error.ts";
import type { CommandReply, PageRequest, PageRoute, PageUpdate } from "../protocol.ts";
import type { ChangeNotifier } from "./change-notifier.ts";
import { runCommand } from "./commands.ts";
import { buildPage } from "./pages/index.ts";
import { readerOf } from "./reader.ts";
import { UpdateTracker } from "./update-tracker.ts";

const PAUSE_MS_MIN = 80;
const HEARTBEAT_MS = 1000;
/**
 * The pause after an update is this many times as long as building it took, so that a page uses a bounded share of the
 * server's time.
 */
const PAUSE_PER_COST = 8;
const POLICY_VIOLATION = 1008;

function parseRequest(text: string): PageRequest | undefined {
  try {
    const request = JSON.parse(text);
    return request.type === "command" || (request.type === "watch" && request.route.view) ? request : undefined;
  } catch {
    return undefined;
  }
}

/** Serves one browser until its socket closes. */
export function runSession(
  socket: WebSocket,
  cluster: Cluster,
  notifier: ChangeNotifier,
  reportError: ReportError,
): void {
  let watch: { readonly id: number; readonly route: PageRoute; readonly tracker: UpdateTracker } | undefined;
  let updateTimer: NodeJS.Timeout | undefined;
  let pauseMs = PAUSE_MS_MIN;
  const send = (message: PageUpdate | CommandReply) => socket.send(JSON.stringify(message));

  function update(): void {
    // A browser that reads slowly gets fewer updates, each with all that it missed.
    if (!watch || socket.bufferedAmount > 0) return;
    const startMs = performance.now();
    const reader = readerOf(cluster);
    try {
      const changed = watch.tracker.nextUpdate(buildPage(watch.route, reader, notifier));
      send({ type: "update", id: watch.id, nowMs: reader.nowMs, canWind: cluster.simulation.canWind, ...changed });
    } catch (error) {
      reportError("drawing a page of the dashboard", error);
      watch = undefined;
    }
    pauseMs = Math.max(PAUSE_MS_MIN, Math.min((performance.now() - startMs) * PAUSE_PER_COST, HEARTBEAT_MS));
  }

  function updateSoon(): void {
    updateTimer ??= setTimeout(() => {
      updateTimer = undefined;
      update();
    }, pauseMs);
  }

  async function serve(request: PageRequest): Promise<void> {
    await notifier.synced();
    if (request.type === "command") {
      send({ type: "reply", id: request.id, result: await runCommand(cluster, request.name, request.input) });
    } else {
      watch = { id: request.id, route: request.route, tracker: new UpdateTracker() };
      update();
    }
  }

  const unsubscribe = notifier.subscribe(updateSoon);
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
    clearTimeout(updateTimer);
  });
}
