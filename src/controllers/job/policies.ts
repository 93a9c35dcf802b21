// Evaluates `podFailurePolicy` and `successPolicy`. In each, the first rule that matches decides.
import type { Job, Pod, PodFailurePolicyRule } from "../../model/generated/types.ts";
import { keyOf } from "../../model/meta/object.ts";
import { IndexSet } from "./index-set.ts";

export interface FailurePolicyMatch {
  readonly action: PodFailurePolicyRule["action"];
  readonly message: string;
}

export function matchFailurePolicy({ spec }: Job, failed: Pod): FailurePolicyMatch | undefined {
  for (const [index, rule] of spec.podFailurePolicy?.rules.entries() ?? []) {
    const description = describeMatch(rule, failed);
    if (description)
      return { action: rule.action, message: `${description} matching ${rule.action} rule at index ${index}` };
  }
  return undefined;
}

export const isIgnored = (job: Job, failed: Pod) => matchFailurePolicy(job, failed)?.action === "Ignore";

function describeMatch({ onExitCodes, onPodConditions = [] }: PodFailurePolicyRule, pod: Pod): string | undefined {
  const { containerStatuses = [], initContainerStatuses = [], conditions = [] } = pod.status;
  if (!onExitCodes) {
    const match = conditions.find((has) =>
      onPodConditions.some(({ type, status }) => has.type === type && has.status === status),
    );
    return match && `Pod ${keyOf(pod.metadata)} has condition ${match.type}`;
  }
  const { containerName, operator, values } = onExitCodes;
  for (const { name, state } of [...containerStatuses, ...initContainerStatuses]) {
    const code = state.terminated?.exitCode;
    if (code && name === (containerName ?? name) && values.includes(code) === (operator === "In")) {
      return `Container ${name} for pod ${keyOf(pod.metadata)} failed with exit code ${code}`;
    }
  }
  return undefined;
}

/** The position of the first success rule that these indexes meet. */
export function metSuccessRule({ spec }: Job, succeeded: IndexSet): number | undefined {
  const position = spec.successPolicy?.rules.findIndex(({ succeededIndexes, succeededCount }) => {
    if (succeededIndexes === undefined) return succeeded.size >= (succeededCount ?? Number.POSITIVE_INFINITY);
    const wanted = IndexSet.parse(succeededIndexes, spec.completions ?? 0);
    const shared = wanted.size + succeeded.size - wanted.union(succeeded).size;
    return shared > 0 && shared >= (succeededCount ?? wanted.size);
  });
  return position === -1 ? undefined : position;
}
