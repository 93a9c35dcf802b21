import type { StringMap } from "../../model/meta/object.ts";
import { simulationHints } from "../../model/simulation/annotations.ts";
import type { AdmissionPlugin } from "./plugin.ts";

type Holder = { metadata?: { annotations?: StringMap }; spec?: { template?: Holder; jobTemplate?: Holder } };

/** Says when a `sim.wherry/` annotation is misspelt, unreadable or in the wrong place. */
export const simulationAdvice: AdmissionPlugin = {
  concerns: ({ schemaName, kind }, subresource) => schemaName !== undefined && kind !== "Node" && !subresource,
  validate({ resource, object }, { warn, request }) {
    if (!object || !request.onWarning) return;
    const { spec, metadata } = object as Holder;
    const template = (spec?.jobTemplate?.spec ?? spec)?.template;
    const annotations = resource.kind === "Pod" ? metadata?.annotations : template?.metadata?.annotations;
    for (const hint of simulationHints(annotations)) warn(`hint: ${hint}`);
    const misplaced = template && Object.keys(metadata?.annotations ?? {}).find((key) => key.startsWith("sim.wherry/"));
    if (misplaced) warn(`hint: ${misplaced} acts on pods, so it belongs in the template's annotations`);
  },
};
