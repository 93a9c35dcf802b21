import { priorityClasses } from "../../../model/generated/resources.ts";
import type { PriorityClass } from "../../../model/generated/types.ts";
import { forbidden } from "../../../model/meta/errors.ts";
import { ageColumn, nameColumn } from "../../columns.ts";
import { defineKind } from "../../kind.ts";
import { filling } from "../defaults.ts";
import { preemptionPolicies } from "../pod-spec/spec.ts";

const USER_PRIORITY_MAX = 1_000_000_000;
const systemPriorities = new Map([
  ["system-cluster-critical", 2_000_000_000],
  ["system-node-critical", 2_000_001_000],
]);

export const priorityClassKind = defineKind<PriorityClass>({
  resource: priorityClasses,
  defaults: { PriorityClass: filling({ preemptionPolicy: "PreemptLowerPriority" }) },
  isNewGeneration: () => false,
  validate(next, at, previous) {
    const {
      metadata: { name = "" },
      value,
      globalDefault,
      preemptionPolicy,
    } = next;
    if (previous) {
      if (value !== previous.value) at.at("value").onUpdate().forbidden("may not be changed in an update.");
      return at.immutableFields(next, previous, "preemptionPolicy");
    }
    if (!name.startsWith("system-")) {
      if (value > USER_PRIORITY_MAX) at.at("value").forbidden(`a user's priority may not exceed ${USER_PRIORITY_MAX}`);
    } else if (systemPriorities.get(name) !== value || globalDefault) {
      at.at("metadata.name").forbidden("names that start with 'system-' are reserved");
    }
    at.at("preemptionPolicy").requiredOneOf(preemptionPolicy, preemptionPolicies);
  },
  checkDeletion({ metadata: { name } }) {
    if (systemPriorities.has(name))
      throw forbidden(priorityClasses, name, "this is a system priority class and cannot be deleted");
  },
  columns: [
    nameColumn,
    { name: "Value", type: "integer", cell: ({ value }) => value },
    { name: "Global-Default", type: "boolean", cell: ({ globalDefault = false }) => globalDefault },
    ageColumn,
    { name: "PreemptionPolicy", cell: ({ preemptionPolicy = "" }) => preemptionPolicy },
  ],
});
