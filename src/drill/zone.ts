// Loses each zone in turn: its nodes stop at once, and evict nothing.

import { nodes } from "../model/generated/resources.ts";
import type { Node } from "../model/generated/types.ts";
import { UserError } from "../model/meta/errors.ts";
import { compareText } from "../model/values/json.ts";
import { groupedBy } from "../plan/grouping.ts";
import { listed } from "../plan/report/wording.ts";
import type { PlanSandbox } from "../plan/sandbox/sandbox.ts";
import type { SandboxState } from "../plan/sandbox/state.ts";
import type { Drill } from "./trial.ts";

const ZONE = "topology.kubernetes.io/zone";
/** Longer than it takes to notice a failed node, and for its pods' default toleration of five minutes to run out. */
const EVICTION_MS = 420_000;

const nodesByZone = (state: SandboxState) => groupedBy(state.all(nodes), ({ metadata }) => metadata.labels?.[ZONE]);

async function lose(sandbox: PlanSandbox, members: readonly Node[]): Promise<[]> {
  for (const { metadata } of members) await sandbox.cluster.simulation.failNode(metadata.name);
  await sandbox.advance(EVICTION_MS);
  return [];
}

export const zoneDrill: Drill = {
  trialsFor(start) {
    const trials = [...nodesByZone(start)].flatMap(([zone, members]) =>
      zone === undefined ? [] : { zone, run: (sandbox: PlanSandbox) => lose(sandbox, members) },
    );
    if (trials.length === 0)
      throw new UserError(`there is no zone to lose: no node is known to have the label ${ZONE}`);
    return trials.sort((a, b) => compareText(a.zone, b.zone));
  },
  assumptions: ["Each zone is lost from the same start, and stays lost. No node is added, and none is deleted."],
  gapsIn(start) {
    const names = nodesByZone(start)
      .get(undefined)
      ?.map(({ metadata }) => metadata.name);
    return names ? [`Never lost, because they are in no zone: ${listed(names)}.`] : [];
  },
};
