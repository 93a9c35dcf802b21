import { customResourceDefinitions } from "../../model/generated/resources.ts";
import type { CustomResourceDefinition, CustomResourceDefinitionCondition } from "../../model/generated/types.ts";
import {
  APPROVAL_ANNOTATION,
  approvalOf,
  claimNames,
  isEstablished,
  isProtectedGroup,
} from "../../model/kinds/custom-resources.ts";
import { isConditionTrue, withCondition } from "../../model/meta/conditions.ts";
import { isDeleting, revisionOf } from "../../model/meta/object.ts";
import { compareText } from "../../model/values/json.ts";
import { because, isolated, updateStatus } from "../runner/actions.ts";
import { type Controller, trigger } from "../runner/controller.ts";
import { causedBy } from "../runner/reasons.ts";

function approvalCondition(definition: CustomResourceDefinition): CustomResourceDefinitionCondition {
  const type = "KubernetesAPIApprovalPolicyConformant";
  const approval = definition.metadata.annotations?.[APPROVAL_ANNOTATION];
  return approvalOf(definition) === "approved"
    ? { type, status: "True", reason: "ApprovedAnnotation", message: `approved in ${approval}` }
    : { type, status: "False", reason: "UnapprovedAnnotation", message: `not approved: ${JSON.stringify(approval)}` };
}

function withAcceptedNames(
  definition: CustomResourceDefinition,
  definitions: Iterable<CustomResourceDefinition>,
  nowMs: number,
) {
  const { names, conflict } = claimNames(definition, definitions);
  const wanted: CustomResourceDefinitionCondition[] = [
    ...(isProtectedGroup(definition.spec.group) ? [approvalCondition(definition)] : []),
    conflict
      ? { type: "NamesAccepted", status: "False", ...conflict }
      : { type: "NamesAccepted", status: "True", reason: "NoConflicts", message: "no conflicts found" },
    conflict && !isEstablished(definition)
      ? { type: "Established", status: "False", reason: "NotAccepted", message: "not all names are accepted" }
      : {
          type: "Established",
          status: "True",
          reason: "InitialNamesAccepted",
          message: "the initial names have been accepted",
        },
  ];
  const { status } = definition;
  const conditions = wanted.reduce((all, condition) => withCondition(all, condition, nowMs), status.conditions);
  return { ...definition, status: { ...status, acceptedNames: names, conditions } };
}

/** Accepts the names of CRDs and establishes them. Its keys are API groups, so that no name is accepted twice. */
export const namingController: Controller = {
  name: "crd-naming",
  component: "crd-naming",
  fieldManager: "kube-apiserver",
  triggers: [trigger(customResourceDefinitions, ({ object }) => [object.spec.group])],
  decide(group, { view, nowMs }) {
    const observed = view
      .all(customResourceDefinitions)
      .filter(({ spec }) => spec.group === group)
      .sort(
        (a, b) =>
          compareText(a.metadata.creationTimestamp, b.metadata.creationTimestamp) || revisionOf(a) - revisionOf(b),
      );
    const decided = [...observed];
    const steps = observed.flatMap((definition, index) => {
      if (isDeleting(definition)) return [];
      // A name that another definition gives up is free only once that write is stored, since it may be refused.
      const next = withAcceptedNames(definition, [...observed, ...decided], nowMs);
      decided[index] = next;
      const isAccepted = isConditionTrue(next.status.conditions, "NamesAccepted");
      const cause = causedBy(
        customResourceDefinitions,
        definition,
        isAccepted ? "its names are free in its group" : "another definition in its group has one of its names",
      );
      return because(cause, isolated(definition, [updateStatus(customResourceDefinitions, definition, next.status)]));
    });
    return { reason: `the definitions of group ${group} changed`, steps };
  },
};
