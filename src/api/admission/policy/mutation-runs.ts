// Runs MutatingAdmissionPolicies: once for each binding and each of its parameters.

import type { MutatingAdmissionPolicy, MutatingAdmissionPolicyBinding } from "../../../model/generated/types.ts";
import { StatusError } from "../../../model/meta/errors.ts";
import type { KubeObject } from "../../../model/meta/object.ts";
import type { Context } from "../../context.ts";
import type { Mutator } from "../mutators.ts";
import { type Admission, refusal } from "../plugin.ts";
import { admissionRequestOf } from "../webhooks/request.ts";
import { Evaluation, environmentOf } from "./expressions.ts";
import { MutationError, mutated } from "./mutations.ts";
import { kindOfParams, type Matched, paramsFor } from "./selection.ts";

type MatchedPolicy = Matched<MutatingAdmissionPolicy, MutatingAdmissionPolicyBinding>;

interface Denial {
  readonly reason: "Forbidden" | "Invalid";
  readonly message: string;
}

function refuseIfDenied(denials: readonly Denial[], admission: Admission): void {
  const [first] = denials;
  if (!first) return;
  const causes = denials.map(({ message }) => ({ message }));
  throw new StatusError(403, first.reason, first.message, refusal(admission, first.message, causes).details);
}

/** A mutation that fails leaves the object as it was, and the next one still runs. */
async function runPolicy(
  { policy: { spec }, resource }: MatchedPolicy,
  params: KubeObject | undefined,
  first: Admission,
  context: Context,
  onFailure: (message: string) => void,
) {
  const environment = environmentOf(spec, context.release);
  let admission = first;
  let request = await admissionRequestOf(admission, resource, context);
  const applies = new Evaluation(environment, request, params, context).meets(spec.matchConditions);
  if (typeof applies === "string") onFailure(applies);
  if (applies !== true) return undefined;
  for (const mutation of spec.mutations ?? []) {
    if (!request.object) break;
    // Each mutation has an evaluation of its own, so that variables show what earlier ones have changed.
    const evaluation = new Evaluation(environment, request, params, context);
    try {
      const target = { object: request.object, resource, admission };
      admission = { ...admission, object: await mutated(target, mutation, evaluation, context) };
      request = await admissionRequestOf(admission, resource, context);
    } catch (error) {
      if (!(error instanceof MutationError)) throw error;
      onFailure(error.message);
    }
  }
  return { object: admission.object };
}

export async function runPolicies(
  policies: readonly MatchedPolicy[],
  admission: Admission,
  context: Context,
  run: (mutator: Mutator) => Promise<void>,
): Promise<void> {
  const denials: Denial[] = [];
  let isFirstPass = true;
  for (const matched of policies) {
    const { metadata, spec } = matched.policy;
    const deny = (who: string, reason: Denial["reason"], why: string) => {
      if (spec.failurePolicy !== "Ignore") denials.push({ reason, message: `${who} denied request: ${why}` });
      // The first pass reports all its denials together.
      if (!isFirstPass) refuseIfDenied(denials, admission);
    };
    const kind = spec.paramKind && kindOfParams(spec.paramKind, context);
    if (typeof kind === "string") {
      deny(`policy "${metadata.name}"`, "Forbidden", kind);
      continue;
    }
    for (const binding of matched.bindings) {
      const who = `policy '${metadata.name}' with binding '${binding.metadata.name}'`;
      const found = await paramsFor(kind, binding.spec.paramRef, admission, context);
      if (typeof found === "string") deny(who, "Forbidden", found);
      for (const params of typeof found === "string" ? [] : found) {
        await run({
          reinvokedBy: spec.reinvocationPolicy === "IfNeeded" ? "anybody" : "nobody",
          mutate: (current) => runPolicy(matched, params, current, context, (why) => deny(who, "Invalid", why)),
        });
      }
    }
  }
  isFirstPass = false;
  refuseIfDenied(denials, admission);
}
