// Which policies a request meets, through which bindings, and with which parameters.

import {
  mutatingAdmissionPolicies,
  mutatingAdmissionPolicyBindings,
  validatingAdmissionPolicies,
  validatingAdmissionPolicyBindings,
} from "../../../model/generated/resources.ts";
import type { MatchResources, ParamKind, ParamRef } from "../../../model/generated/types.ts";
import { matchesSelector } from "../../../model/meta/label-selector.ts";
import type { KubeObject } from "../../../model/meta/object.ts";
import { parseApiVersion, type Resource } from "../../../model/meta/resource.ts";
import type { Context } from "../../context.ts";
import type { Kind } from "../../kind.ts";
import { storedResourceOf } from "../../verbs/call.ts";
import type { Admission } from "../plugin.ts";
import { configured, isReview, match } from "../webhooks/matching.ts";

type AnyPolicy = KubeObject & { readonly spec: { readonly matchConstraints?: MatchResources } };
type AnyBinding = KubeObject & {
  readonly spec: { readonly policyName?: string; readonly matchResources?: MatchResources };
};

export interface Matched<Policy, Binding> {
  readonly policy: Policy;
  /** The resource in the version that the policy's rules name. */
  readonly resource: Resource;
  readonly bindings: readonly Binding[];
}

const policyResources = [
  mutatingAdmissionPolicies,
  mutatingAdmissionPolicyBindings,
  validatingAdmissionPolicies,
  validatingAdmissionPolicyBindings,
];

/** Policies do not apply to policies, which must stay repairable, nor to reviews of identity and access. */
const isExempt = ({ resource }: Admission) =>
  isReview(resource) || policyResources.some(({ id }) => id === resource.id);

const none: readonly never[] = [];

/** Makes a function that finds the policies of one kind that apply to a request. */
export function policyFinder<Policy extends AnyPolicy, Binding extends AnyBinding>(
  policies: Resource<Policy>,
  bindings: Resource<Binding>,
): (admission: Admission, context: Context) => readonly Matched<Policy, Binding>[] {
  const policiesIn = configured(policies);
  const bindingsIn = configured(bindings);
  return (admission, context) => {
    const all = bindingsIn(context.storage);
    if (all.length === 0 || isExempt(admission)) return none;
    return policiesIn(context.storage).flatMap((policy) => {
      const resource = match(policy.spec.matchConstraints ?? {}, admission, context);
      const bindings = (resource ? all : []).filter(
        ({ spec }) => spec.policyName === policy.metadata.name && match(spec.matchResources ?? {}, admission, context),
      );
      return resource && bindings.length > 0 ? { policy, resource, bindings } : [];
    });
  };
}

export function findKind({ apiVersion, kind }: ParamKind, { registry }: Context): Kind | undefined {
  return registry.all().find(({ resource }) => resource.apiVersion === apiVersion && resource.kind === kind);
}

export function describeKind({ apiVersion = "", kind }: ParamKind): string {
  const { group, version } = parseApiVersion(apiVersion);
  return `${group}/${version}, Kind=${kind}`;
}

/** Gives the kind of a policy's parameters, or says what is wrong with the policy. */
export function kindOfParams(paramKind: ParamKind, context: Context): Kind | string {
  const why = `failed to find resource referenced by paramKind: '${describeKind(paramKind)}'`;
  return findKind(paramKind, context) ?? `failed to configure policy: ${why}`;
}

/** Gives the parameters of each run of a policy, or says what is wrong with the binding. */
export async function paramsFor(
  kind: Kind | undefined,
  reference: ParamRef | undefined,
  admission: Admission,
  { storage }: Context,
): Promise<readonly (KubeObject | undefined)[] | string> {
  if (!kind || !reference) return [undefined];
  const { name, selector, parameterNotFoundAction } = reference;
  const resource = storedResourceOf(kind);
  const namespace = resource.namespaced ? (reference.namespace ?? admission.namespace) : undefined;
  const fault = (why: string) => `failed to configure binding: ${why}`;
  if (resource.namespaced && !namespace) {
    return fault("cannot use namespaced paramRef in policy binding that matches cluster-scoped resources");
  }
  if (!resource.namespaced && reference.namespace) {
    return fault("paramRef.namespace must not be provided for a cluster-scoped `paramKind`");
  }
  const found = name
    ? [storage.get(resource, { namespace, name }) ?? []].flat()
    : [...storage.list(resource, namespace)].filter(({ metadata }) => matchesSelector(metadata.labels, selector));
  if (found.length === 0 && parameterNotFoundAction === "Deny") {
    return fault("no params found for policy binding with `Deny` parameterNotFoundAction");
  }
  return Promise.all(found.map((object) => kind.storedAs?.fromStored(object) ?? object));
}
