import { persistentVolumeClaims } from "../../model/generated/resources.ts";
import type { PersistentVolumeClaim } from "../../model/generated/types.ts";
import { compareQuantities } from "../../model/values/quantity.ts";
import { normal } from "../../reconcile/event-recorder.ts";
import { note } from "../runner/actions.ts";
import { objectController } from "../runner/controller.ts";

const requestOf = (claim: PersistentVolumeClaim | undefined) => claim?.spec.resources.requests?.storage;

/** Growing a volume is its driver's work. This only tells the claim's users so. */
export const expansionController = objectController({
  name: "persistentvolume-expander",
  component: "volume_expand",
  resource: persistentVolumeClaims,
  wakesOn: ({ previous, next }) => previous !== undefined && requestOf(previous) !== requestOf(next),
  decide(claim) {
    const { phase, capacity } = claim.status;
    if (phase !== "Bound" || compareQuantities(requestOf(claim), capacity?.storage) <= 0) return {};
    return {
      reason: "the claim asks for more storage than it has",
      steps: [note(normal(claim, "ExternalExpanding", "waiting for an external controller to expand this PVC"))],
    };
  },
});
