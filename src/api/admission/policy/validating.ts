// The admission plugin that enforces ValidatingAdmissionPolicies.

import { validatingAdmissionPolicies, validatingAdmissionPolicyBindings } from "../../../model/generated/resources.ts";
import type {
  ValidatingAdmissionPolicy,
  ValidatingAdmissionPolicyBinding,
  ValidatingAdmissionPolicySpec,
} from "../../../model/generated/types.ts";
import { StatusError } from "../../../model/meta/errors.ts";
import type { KubeObject } from "../../../model/meta/object.ts";
import type { Context } from "../../context.ts";
import { type Admission, type AdmissionPlugin, refusal } from "../plugin.ts";
import { type AdmissionRequest, admissionRequestOf } from "../webhooks/request.ts";
import { expressions } from "./loader.ts";
import type { Matched } from "./selection.ts";
import { kindOfParams, paramsFor, policyFinder } from "./selection.ts";

interface Failure {
  readonly message: string;
  readonly reason?: string;
  /** The place of the failed expression among the policy's validations. */
  readonly expressionIndex?: number;
}

type MatchedPolicy = Matched<ValidatingAdmissionPolicy, ValidatingAdmissionPolicyBinding>;

interface PolicyResult {
  readonly failures: readonly Failure[];
  readonly annotations: readonly (readonly [key: string, value: string])[];
  /** An audit annotation that cannot be evaluated denies the request, whatever the binding's actions. */
  readonly annotationFailures: readonly Failure[];
}

const FAILURE_ANNOTATION = "validation.policy.admission.k8s.io/validation_failure";
const ANNOTATION_LENGTH_MAX = 10 * 1024;

const codes: Readonly<Record<string, number>> = { Unauthorized: 401, Forbidden: 403, RequestEntityTooLarge: 413 };

function denial(admission: Admission, who: string, { message, reason = "Invalid" }: Failure): StatusError {
  const text = `${who} denied request: ${message}`;
  const forbidden = refusal(admission, text, [{ message: text }]);
  return new StatusError(codes[reason] ?? 422, reason, forbidden.message, forbidden.details);
}

function evaluate(
  spec: ValidatingAdmissionPolicySpec,
  request: AdmissionRequest,
  params: KubeObject | undefined,
  context: Context,
): PolicyResult {
  const { Evaluation, environmentOf } = expressions.loaded;
  const evaluation = new Evaluation(environmentOf(spec, context.release), request, params, context);
  const broken = (failure: Failure) => (spec.failurePolicy === "Ignore" ? [] : [failure]);
  const applies = evaluation.meets(spec.matchConditions);
  if (applies !== true)
    return { failures: applies ? broken({ message: applies }) : [], annotations: [], annotationFailures: [] };
  const failures = (spec.validations ?? []).flatMap((validation, expressionIndex): Failure[] => {
    const result = evaluation.test(validation);
    if (result !== false) return result === true ? [] : broken({ message: result, expressionIndex });
    const { expression, message, messageExpression, reason } = validation;
    const text = evaluation.message(validation, messageExpression) ?? message?.trim();
    return [{ message: text || `failed expression: ${expression.trim()}`, reason, expressionIndex }];
  });
  const annotations: [string, string][] = [];
  const annotationFailures: Failure[] = [];
  for (const annotation of spec.auditAnnotations ?? []) {
    const result = evaluation.annotation(annotation);
    if ("error" in result) annotationFailures.push(...broken({ message: result.error }));
    else if (result.value) annotations.push([annotation.key, result.value.slice(0, ANNOTATION_LENGTH_MAX)]);
  }
  return { failures, annotations, annotationFailures };
}

/** Gives every denial of one policy. Its warnings and audit annotations go straight to the request. */
async function enforce({ policy, resource, bindings }: MatchedPolicy, admission: Admission, context: Context) {
  const { metadata, spec } = policy;
  const title = `ValidatingAdmissionPolicy '${metadata.name}'`;
  const misconfigured = (who: string, message: string) =>
    spec.failurePolicy === "Ignore" ? [] : [denial(admission, who, { message })];
  const kind = spec.paramKind && kindOfParams(spec.paramKind, context);
  if (typeof kind === "string") return misconfigured(title, kind);

  const request = await admissionRequestOf(admission, resource, context);
  const { record } = context.request;
  const denials: StatusError[] = [];
  const annotationValues = new Map<string, Set<string>>();
  for (const binding of bindings) {
    const { paramRef, validationActions: actions = [] } = binding.spec;
    const who = `${title} with binding '${binding.metadata.name}'`;
    const params = await paramsFor(kind, paramRef, admission, context);
    if (typeof params === "string") {
      denials.push(...misconfigured(who, params));
      continue;
    }
    for (const { failures, annotations, annotationFailures } of params.map((each) =>
      evaluate(spec, request, each, context),
    )) {
      for (const failure of failures) {
        if (actions.includes("Deny")) denials.push(denial(admission, who, failure));
        if (actions.includes("Warn")) context.warn(`Validation failed for ${who}: ${failure.message}`);
        if (actions.includes("Audit")) record.annotate(FAILURE_ANNOTATION, auditedFailure(failure, binding));
      }
      denials.push(...annotationFailures.map((failure) => denial(admission, who, failure)));
      for (const [key, value] of annotations)
        annotationValues.set(key, (annotationValues.get(key) ?? new Set<string>()).add(value));
    }
  }
  for (const [key, values] of annotationValues) record.annotate(`${metadata.name}/${key}`, [...values].join(", "));
  return denials;
}

function auditedFailure(
  { message, expressionIndex = 0 }: Failure,
  { metadata, spec }: ValidatingAdmissionPolicyBinding,
): string {
  const { policyName: policy, validationActions } = spec;
  return JSON.stringify([{ message, policy, binding: metadata.name, expressionIndex, validationActions }]);
}

async function enforceAll(policies: readonly MatchedPolicy[], admission: Admission, context: Context): Promise<void> {
  await expressions.load(context.clock);
  const denials: StatusError[] = [];
  for (const each of policies) denials.push(...(await enforce(each, admission, context)));
  if (denials[0]) throw denials[0];
}

export function validatingPolicies(): AdmissionPlugin {
  const policiesFor = policyFinder(validatingAdmissionPolicies, validatingAdmissionPolicyBindings);
  return {
    validate(admission, context) {
      const matched = policiesFor(admission, context);
      return matched.length > 0 ? enforceAll(matched, admission, context) : undefined;
    },
  };
}
