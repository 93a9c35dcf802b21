import { mutatingAdmissionPolicies, mutatingAdmissionPolicyBindings } from "../../../model/generated/resources.ts";
import { lazy } from "../../lazy.ts";
import type { MutatorSource } from "../mutators.ts";
import { policyFinder } from "./selection.ts";

const runs = lazy(() => import("./mutation-runs.ts"));

export function mutatingPolicies(): MutatorSource {
  const find = policyFinder(mutatingAdmissionPolicies, mutatingAdmissionPolicyBindings);
  const policiesFor: typeof find = (admission, context) => (admission.object ? find(admission, context) : []);
  return {
    concerns: (admission, context) => policiesFor(admission, context).length > 0,
    async offer(admission, context, run) {
      const matched = policiesFor(admission, context);
      if (matched.length === 0) return;
      await runs.load(context.clock);
      await runs.loaded.runPolicies(matched, admission, context, run);
    },
  };
}
