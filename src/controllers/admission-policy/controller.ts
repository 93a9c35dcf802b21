import { validatingAdmissionPolicies } from "../../model/generated/resources.ts";
import { updateStatus } from "../runner/actions.ts";
import { objectController } from "../runner/controller.ts";

/** Clients wait for `observedGeneration` before they rely on a policy. */
export const admissionPolicyController = objectController({
  name: "validatingadmissionpolicy-status",
  component: "validatingadmissionpolicy-status-controller",
  fieldManager: "validatingadmissionpolicy-status",
  resource: validatingAdmissionPolicies,
  decide(policy) {
    const { metadata, status } = policy;
    if (status.observedGeneration === metadata.generation) return {};
    const observed = { ...status, observedGeneration: metadata.generation, typeChecking: {} };
    return {
      reason: `generation ${metadata.generation} of the policy is in force`,
      steps: [updateStatus(validatingAdmissionPolicies, policy, observed)],
    };
  },
});
