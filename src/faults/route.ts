// `POST /sim/faults` injects the fault in its body, `GET` lists the faults, and `DELETE` clears `?id=N` or all.
import { badRequest, hasReason, methodNotAllowed, StatusError, UserError } from "../model/meta/errors.ts";
import type { SimulationControls } from "../model/simulation/controls.ts";
import type { Fault, ListedFault } from "../model/simulation/faults.ts";
import type { HttpRequest, HttpResponse } from "../server/http.ts";
import { mediaTypes } from "../server/media.ts";
import type { FaultInjector } from "./injector.ts";

interface FaultyCluster {
  readonly injector: FaultInjector;
  readonly simulation: SimulationControls;
}

function inject(injector: FaultInjector, text: string): ListedFault {
  try {
    const fault: Fault = JSON.parse(text);
    const { id, hits } = injector.inject(fault);
    return { id, ...fault, hits };
  } catch (error) {
    const isMistake = error instanceof UserError || error instanceof SyntaxError || hasReason(error, "NotFound");
    throw isMistake ? badRequest(error.message) : error;
  }
}

function clear(injector: FaultInjector, wanted: string | null): ListedFault[] {
  const items = injector.list().filter(({ id }) => wanted === null || wanted === String(id));
  if (wanted !== null && items.length === 0)
    throw new StatusError(404, "NotFound", `there is no fault ${JSON.stringify(wanted)}`, { name: wanted });
  for (const { id } of items) injector.clear(id);
  return items;
}

async function answer({ injector, simulation }: FaultyCluster, http: HttpRequest): Promise<object> {
  if (http.method === "GET") return { items: injector.list() };
  if (http.method === "DELETE") return { items: clear(injector, http.query.get("id")) };
  if (http.method !== "POST") throw methodNotAllowed();
  if (!simulation.canWind)
    throw badRequest("faults can be injected only in a simulated cluster with one server and no joined nodes");
  return inject(injector, String(await http.readBody()));
}

export async function serveFaults(cluster: FaultyCluster, http: HttpRequest): Promise<HttpResponse> {
  const body = `${JSON.stringify(await answer(cluster, http))}\n`;
  return { status: 200, headers: { "content-type": mediaTypes.json }, body };
}
