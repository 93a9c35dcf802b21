import { persistentVolumeClaims } from "../../model/generated/resources.ts";
import type { PersistentVolumeClaim } from "../../model/generated/types.ts";
import { compareQuantities } from "../../model/values/quantity.ts";
import { normal } from "../../reconcile/event-recorder.ts";
import { recordEvent } from "../runner/actions.ts";
import { objectController } from "../runner/controller.ts";

const requestOf = (claim: PersistentVolumeClaim | undefined) => claim?.spec.resources.requests?.storage;

/** Records an event on a claim that asks to grow. The volume's driver does the resizing. */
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
      steps: [recordEvent(normal(claim, "ExternalExpanding", "waiting for an external controller to expand this PVC"))],
    };
  },
});
