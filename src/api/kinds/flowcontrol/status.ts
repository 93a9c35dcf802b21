import type { FlowSchema, PriorityLevelConfiguration } from "../../../model/generated/types.ts";
import { type Facet, statusFacet } from "../../kind.ts";

/** Writes conditions, and leaves even the metadata as it was. */
export function conditionsFacet<T extends FlowSchema | PriorityLevelConfiguration>(): Facet<T> {
  return statusFacet<T>({
    ignored: [["metadata"], ["spec"]],
    prepare: (next, previous) => ({
      ...previous,
      metadata: { ...previous.metadata, managedFields: next.metadata.managedFields },
      status: next.status,
    }),
    validate({ status }, root) {
      const types = new Set<string | undefined>();
      root.at("status.conditions").each(status.conditions, (condition, at) => {
        at.at("type").unique(condition.type, types);
        at.requiredFields(condition, "type");
      });
    },
  });
}
