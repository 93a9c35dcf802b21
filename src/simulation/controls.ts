import { nodes } from "../model/generated/resources.ts";
import type { Client } from "../model/interfaces/client.ts";
import { badRequest } from "../model/meta/errors.ts";
import type { Release } from "../model/release/release.ts";
import { isSimulatedNode, NODE_DOWN_ANNOTATION } from "../model/simulation/annotations.ts";
import type { NodeShape, SimulationControls } from "../model/simulation/controls.ts";
import { addSimulatedNode } from "../node/simulated-nodes.ts";
import type { VirtualClock } from "../time/virtual-clock.ts";
import { saveClockOffset } from "./clock-offset.ts";

const ADVANCE_MS_MAX = 366 * 86_400_000;

export function simulationControls(
  client: Client,
  clock: VirtualClock,
  release: Release,
  canWind: () => boolean,
): SimulationControls {
  /** The sum of the windings that are under way or waiting. */
  let unwoundMs = 0;

  async function saveOffset(): Promise<void> {
    if (clock.aheadMs !== undefined) await saveClockOffset(client, clock.aheadMs + unwoundMs);
  }

  async function setPower(name: string, isDown: boolean): Promise<void> {
    if (!isSimulatedNode(await client.get(nodes, { name }))) throw badRequest(`node "${name}" is not simulated`);
    const annotations = { [NODE_DOWN_ANNOTATION]: isDown ? "true" : null };
    await client.patch(nodes, { name }, { type: "merge", body: { metadata: { annotations } } });
  }

  return {
    get canWind() {
      return canWind();
    },
    now: () => clock.now(),
    async advance(durationMs, signal) {
      if (!canWind())
        throw badRequest("the clock can be wound only in a simulated cluster with one server and no joined nodes");
      if (!(durationMs >= 0 && durationMs <= ADVANCE_MS_MAX)) {
        throw badRequest("the clock moves only forward, and by at most a year at a time");
      }
      unwoundMs += durationMs;
      try {
        // The offset is saved first, since after a crash a clock that is too far ahead does no harm.
        await saveOffset();
        await clock.advance(durationMs, () => signal?.aborted ?? false);
      } finally {
        unwoundMs -= durationMs;
      }
      await saveOffset();
    },
    addNode: (name?: string, shape?: NodeShape) => addSimulatedNode(client, { clock, release }, name, shape),
    failNode: (name) => setPower(name, true),
    reviveNode: (name) => setPower(name, false),
  };
}
