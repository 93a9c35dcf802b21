import { configMaps, nodes } from "../model/generated/resources.ts";
import type { Client } from "../model/interfaces/client.ts";
import { badRequest, ignoring } from "../model/meta/errors.ts";
import { isSimulatedNode, NODE_DOWN_ANNOTATION } from "../model/simulation/annotations.ts";
import type { NodeShape, SimulationControls } from "../model/simulation/controls.ts";
import { addSimulatedNode } from "../node/simulated-nodes.ts";
import { FlowingClock } from "../time/flowing-clock.ts";
import type { VirtualClock } from "../time/virtual-clock.ts";

const ADVANCE_MS_MAX = 366 * 86_400_000;

/** Objects carry the cluster's time, so a clock that was wound must be as far ahead after a restart or a restore. */
const clockRecord = { namespace: "kube-system", name: "wherry-clock" };

async function recordLead(client: Client, aheadMs: number): Promise<void> {
  const body = { apiVersion: "v1", kind: "ConfigMap", metadata: clockRecord, data: { aheadMs: String(aheadMs) } };
  await client.patch(configMaps, clockRecord, { type: "apply", body }, { force: true });
}

export async function restoreLead(client: Client, clock: FlowingClock): Promise<void> {
  const recorded = await client.get(configMaps, clockRecord).catch(ignoring("NotFound"));
  const behindMs = Number(recorded?.data?.aheadMs) - clock.aheadMs;
  if (behindMs > 0) clock.skip(behindMs);
}

/** `windable` gives no clock while real containers, joined nodes or other servers would not follow it. */
export function simulationControls(
  client: Client,
  now: () => number,
  windable: () => VirtualClock | undefined,
): SimulationControls {
  let promisedMs = 0;

  async function setPower(name: string, isDown: boolean): Promise<void> {
    if (!isSimulatedNode(await client.get(nodes, { name }))) throw badRequest(`node "${name}" is not simulated`);
    const annotations = { [NODE_DOWN_ANNOTATION]: isDown ? "true" : null };
    await client.patch(nodes, { name }, { type: "merge", body: { metadata: { annotations } } });
  }

  return {
    get canWind() {
      return windable() !== undefined;
    },
    now,
    async advance(durationMs) {
      const clock = windable();
      if (!clock)
        throw badRequest("the clock can be wound only in a simulated cluster with one server and no joined nodes");
      if (!(durationMs >= 0 && durationMs <= ADVANCE_MS_MAX)) {
        throw badRequest("the clock moves only forward, and by at most a year at a time");
      }
      if (clock instanceof FlowingClock) {
        // Recorded first: after a crash on the way, a clock that is too far ahead does no harm.
        promisedMs = Math.max(promisedMs, clock.aheadMs) + durationMs;
        await recordLead(client, promisedMs);
      }
      await clock.advance(durationMs);
    },
    addNode: (name?: string, shape?: NodeShape) => addSimulatedNode(client, now(), name, shape),
    failNode: (name) => setPower(name, true),
    reviveNode: (name) => setPower(name, false),
  };
}
