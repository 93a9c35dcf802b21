// `POST /sim/clock/advance?by=10m` and `POST /sim/nodes/NAME/add`, `fail` or `revive`.
import { badRequest, methodNotAllowed } from "../model/meta/errors.ts";
import type { SimulationControls } from "../model/simulation/controls.ts";
import { formatTime, parseSpanMs } from "../model/values/time.ts";
import type { HttpRequest, HttpResponse } from "./http.ts";
import { mediaTypes } from "./media.ts";

function actionOf(controls: SimulationControls, http: HttpRequest, segments: readonly string[]) {
  const [, subject, name = "", verb] = segments;
  if (segments.join("/") === "sim/clock/advance") {
    const durationMs = parseSpanMs(http.query.get("by") ?? "");
    if (durationMs === undefined) throw badRequest("the clock is wound by a duration such as 90s, 10m, 1h30m or 2d");
    return () => controls.advance(durationMs, http.signal());
  }
  if (subject !== "nodes" || segments.length !== 4) return undefined;
  if (verb === "add") return () => controls.addNode(name);
  if (verb === "fail") return () => controls.failNode(name);
  return verb === "revive" ? () => controls.reviveNode(name) : undefined;
}

/** Performs the action, and answers with the cluster's time afterwards. */
export async function serveSimulation(
  controls: SimulationControls,
  http: HttpRequest,
  segments: readonly string[],
): Promise<HttpResponse | undefined> {
  const action = actionOf(controls, http, segments);
  if (!action) return undefined;
  if (http.method !== "POST") throw methodNotAllowed();
  await action();
  const body = `${JSON.stringify({ now: formatTime(controls.now()) })}\n`;
  return { status: 200, headers: { "content-type": mediaTypes.json }, body };
}
