import type { Cluster } from "../../cluster/cluster.ts";
import type { View } from "../../informers/view.ts";
import type { Observed } from "../../plan/workloads.ts";

export type Observation = Observed & { readonly view: View };

/** The informers that the controllers read, in the form that `plan` asks its questions of. */
export function observe({ informers: view, clock }: Cluster): Observation {
  return {
    view,
    nowMs: clock.now(),
    all: (resource) => view.all(resource),
    controlledBy: (resource, owner) => view.controlledBy(resource, owner),
  };
}
