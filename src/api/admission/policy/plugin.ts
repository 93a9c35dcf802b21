// The admission plugin that enforces ValidatingAdmissionPolicies.

import { validatingAdmissionPolicies, validatingAdmissionPolicyBindings } from "../../../model/generated/resources.ts";
import type {
  ParamKind,
  ParamRef,
  ValidatingAdmissionPolicy,
  ValidatingAdmissionPolicyBinding,
  ValidatingAdmissionPolicySpec,
} from "../../../model/generated/types.ts";
import { StatusError } from "../../../model/meta/errors.ts";
import { matchesSelector } from "../../../model/meta/label-selector.ts";
import type { KubeObject } from "../../../model/meta/object.ts";
import { parseApiVersion, type Resource } from "../../../model/meta/resource.ts";
import type { Context } from "../../context.ts";
import type { Kind } from "../../kind.ts";
import { storedResourceOf } from "../../verbs/call.ts";
import { type Admission, type AdmissionPlugin, refusal } from "../plugin.ts";
import { configured, match } from "../webhooks/matching.ts";
import { type AdmissionRequest, admissionRequestOf } from "../webhooks/request.ts";
import { expressions } from "./loader.ts";

interface Failure {
  readonly message: string;
  readonly reason?: string;
  /** The place of the failed expression among the policy's validations. */
  readonly expressionIndex?: number;
}

interface Matched {
  readonly policy: ValidatingAdmissionPolicy;
  readonly resource: Resource;
  readonly bindings: readonly ValidatingAdmissionPolicyBinding[];
}

interface PolicyResult {
  readonly failures: readonly Failure[];
  readonly annotations: readonly (readonly [key: string, value: string])[];
  /** An audit annotation that cannot be evaluated denies the request, whatever the binding's actions. */
  readonly annotationFailures: readonly Failure[];
}

const FAILURE_ANNOTATION = "validation.policy.admission.k8s.io/validation_failure";
const ANNOTATION_LENGTH_MAX = 10 * 1024;

const codes: Readonly<Record<string, number>> = { Unauthorized: 401, Forbidden: 403, RequestEntityTooLarge: 413 };

/** Policies do not apply to policies, which must stay repairable, nor to reviews of identity and access. */
function isExempt({ resource: { id, group } }: Admission): boolean {
  const isPolicy = id === validatingAdmissionPolicies.id || id === validatingAdmissionPolicyBindings.id;
  return isPolicy || group === "authentication.k8s.io" || group === "authorization.k8s.io";
}

function denial(admission: Admission, who: string, { message, reason = "Invalid" }: Failure): StatusError {
  const text = `${who} denied request: ${message}`;
  const forbidden = refusal(admission, text, [{ message: text }]);
  return new StatusError(codes[reason] ?? 422, reason, forbidden.message, forbidden.details);
}

function kindOfParams({ apiVersion = "", kind }: ParamKind, { registry }: Context): Kind | string {
  const found = registry.all().find(({ resource }) => resource.apiVersion === apiVersion && resource.kind === kind);
  const { group, version } = parseApiVersion(apiVersion);
  return found ?? `failed to find resource referenced by paramKind: '${group}/${version}, Kind=${kind}'`;
}

/** Gives the parameter objects, or says what is wrong with the binding. */
async function paramsFor(kind: Kind, reference: ParamRef, admission: Admission, { storage }: Context) {
  const { name, selector, parameterNotFoundAction } = reference;
  const resource = storedResourceOf(kind);
  const namespace = resource.namespaced ? (reference.namespace ?? admission.namespace) : undefined;
  if (resource.namespaced && !namespace) {
    return "cannot use namespaced paramRef in policy binding that matches cluster-scoped resources";
  }
  if (!resource.namespaced && reference.namespace) {
    return "paramRef.namespace must not be provided for a cluster-scoped `paramKind`";
  }
  const found = name
    ? [storage.get(resource, { namespace, name }) ?? []].flat()
    : [...storage.list(resource, namespace)].filter(({ metadata }) => matchesSelector(metadata.labels, selector));
  if (found.length === 0 && parameterNotFoundAction === "Deny") {
    return "no params found for policy binding with `Deny` parameterNotFoundAction";
  }
  return Promise.all(found.map((object) => kind.storedAs?.fromStored(object) ?? object));
}

function evaluate(
  spec: ValidatingAdmissionPolicySpec,
  request: AdmissionRequest,
  params: KubeObject | undefined,
  context: Context,
): PolicyResult {
  const { Evaluation, environmentOf } = expressions.loaded;
  const evaluation = new Evaluation(environmentOf(spec), request, params, context);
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
async function enforce({ policy, resource, bindings }: Matched, admission: Admission, context: Context) {
  const { metadata, spec } = policy;
  const title = `ValidatingAdmissionPolicy '${metadata.name}'`;
  const misconfigured = (who: string, message: string) =>
    spec.failurePolicy === "Ignore" ? [] : [denial(admission, who, { message })];
  const kind = spec.paramKind && kindOfParams(spec.paramKind, context);
  if (typeof kind === "string") return misconfigured(title, `failed to configure policy: ${kind}`);

  const request = await admissionRequestOf(admission, resource, context);
  const { record } = context.request;
  const denials: StatusError[] = [];
  const annotationValues = new Map<string, Set<string>>();
  for (const binding of bindings) {
    const { paramRef, validationActions: actions = [] } = binding.spec;
    const who = `${title} with binding '${binding.metadata.name}'`;
    const params = kind && paramRef ? await paramsFor(kind, paramRef, admission, context) : [undefined];
    if (typeof params === "string") {
      denials.push(...misconfigured(who, `failed to configure binding: ${params}`));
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

async function enforceAll(policies: readonly Matched[], admission: Admission, context: Context): Promise<void> {
  await expressions.load(context.clock);
  const denials: StatusError[] = [];
  for (const each of policies) denials.push(...(await enforce(each, admission, context)));
  if (denials[0]) throw denials[0];
}

export function admissionPolicies(): AdmissionPlugin {
  const bindingsIn = configured(validatingAdmissionPolicyBindings);
  const policiesIn = configured(validatingAdmissionPolicies);
  return {
    validate(admission, context) {
      const all = bindingsIn(context.storage);
      if (all.length === 0 || isExempt(admission)) return undefined;
      const matched = policiesIn(context.storage).flatMap((policy) => {
        const resource = match(policy.spec.matchConstraints ?? {}, admission, context);
        const bindings = (resource ? all : []).filter(
          ({ spec }) =>
            spec.policyName === policy.metadata.name && match(spec.matchResources ?? {}, admission, context),
        );
        return resource && bindings.length > 0 ? { policy, resource, bindings } : [];
      });
      return matched.length > 0 ? enforceAll(matched, admission, context) : undefined;
    },
  };
}
