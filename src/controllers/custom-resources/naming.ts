import { customResourceDefinitions } from "../../model/generated/resources.ts";
import type { CustomResourceDefinition, CustomResourceDefinitionCondition } from "../../model/generated/types.ts";
import {
  APPROVAL_ANNOTATION,
  approvalOf,
  claimNames,
  isEstablished,
  isProtectedGroup,
} from "../../model/kinds/custom-resources.ts";
import { withCondition } from "../../model/meta/conditions.ts";
import { isDeleting, revisionOf } from "../../model/meta/object.ts";
import { compareText } from "../../model/values/json.ts";
import { updateStatus } from "../runner/actions.ts";
import { type Controller, trigger } from "../runner/controller.ts";

function approvalCondition(definition: CustomResourceDefinition): CustomResourceDefinitionCondition {
  const type = "KubernetesAPIApprovalPolicyConformant";
  const note = definition.metadata.annotations?.[APPROVAL_ANNOTATION];
  return approvalOf(definition) === "approved"
    ? { type, status: "True", reason: "ApprovedAnnotation", message: `approved in ${note}` }
    : { type, status: "False", reason: "UnapprovedAnnotation", message: `not approved: ${JSON.stringify(note)}` };
}

function named(definition: CustomResourceDefinition, peers: Iterable<CustomResourceDefinition>, nowMs: number) {
  const { names, conflict } = claimNames(definition, peers);
  const news: CustomResourceDefinitionCondition[] = [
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
  const conditions = news.reduce((all, condition) => withCondition(all, condition, nowMs), status.conditions);
  return { ...definition, status: { ...status, acceptedNames: names, conditions } };
}

/** Gives out names and establishes definitions. Its keys are groups, so that no name is given twice. */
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
      const next = named(definition, decided, nowMs);
      decided[index] = next;
      return updateStatus(customResourceDefinitions, definition, next.status);
    });
    return { steps };
  },
};
