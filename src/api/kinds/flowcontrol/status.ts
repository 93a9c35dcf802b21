import type { FlowSchema, PriorityLevelConfiguration } from "../../../model/generated/types.ts";
import type { Report } from "../../validation/report.ts";

export function validateStatus({ status }: FlowSchema | PriorityLevelConfiguration, root: Report): void {
  const types = new Set<string | undefined>();
  root.at("status.conditions").each(status.conditions, (condition, at) => {
    at.at("type").unique(condition.type, types);
    at.requiredFields(condition, "type");
  });
}
