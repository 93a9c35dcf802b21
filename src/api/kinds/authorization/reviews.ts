import {
  localSubjectAccessReviews,
  selfSubjectAccessReviews,
  selfSubjectRulesReviews,
  subjectAccessReviews,
} from "../../../model/generated/resources.ts";
import type {
  LabelSelectorAttributes,
  SelfSubjectRulesReview,
  SubjectAccessReview,
} from "../../../model/generated/types.ts";
import type { User } from "../../../model/kinds/accounts.ts";
import { badRequest, invalid, StatusError } from "../../../model/meta/errors.ts";
import type { Resource } from "../../../model/meta/resource.ts";
import type { Release } from "../../../model/release/release.ts";
import { without } from "../../../model/values/json.ts";
import { labelValue, qualifiedName } from "../../../model/values/names.ts";
import type { Access } from "../../auth/access.ts";
import { grantsOf } from "../../auth/rbac.ts";
import { defineKind, type KindSource } from "../../kind.ts";
import { Report } from "../../validation/report.ts";

function validateSelector(
  { rawSelector, requirements }: LabelSelectorAttributes,
  at: Report,
  isOfLabels: boolean,
): void {
  if (rawSelector && requirements)
    at.at("rawSelector").invalid(rawSelector, "cannot be set together with requirements");
  if (!rawSelector && !requirements) at.at("requirements").required("either it or rawSelector must be set");
  // An operator that is not known may come from a newer client, so it passes.
  at.at("requirements").each(requirements, ({ key, operator, values }, at) => {
    if (isOfLabels) at.at("key").format(key, qualifiedName);
    else if (!key) at.at("key").required("must be specified");
    if (!values && ["In", "NotIn"].includes(operator)) at.at("values").required(`must be specified for ${operator}`);
    if (values && ["Exists", "DoesNotExist"].includes(operator))
      at.at("values").forbidden(`may not be specified for ${operator}`);
    if (isOfLabels) at.at("values").each(values, (value, at) => at.format(value, labelValue));
  });
}

function validateReview({ metadata, spec }: SubjectAccessReview, isSelf: boolean, release: Release): void {
  const { resourceAttributes, nonResourceAttributes, user, groups } = spec;
  const { namespace } = metadata;
  const report = new Report();
  const exactlyOne = "exactly one of nonResourceAttributes or resourceAttributes must be specified";
  if (Boolean(resourceAttributes) === Boolean(nonResourceAttributes)) {
    const field = resourceAttributes ? "spec.nonResourceAttributes" : "spec.resourceAttributes";
    report.at(release.minor >= 37 ? "spec" : field).invalid(nonResourceAttributes ?? null, exactlyOne);
  }
  if (!isSelf && !user && !groups)
    report.at("spec.user").invalid("", "at least one of user or group must be specified");
  if (Object.values(without(metadata, "namespace", "managedFields")).some((value) => value != null))
    report.at("metadata").invalid(metadata, "must be empty");
  if (namespace && resourceAttributes && resourceAttributes.namespace !== namespace) {
    report
      .at("spec.resourceAttributes.namespace")
      .invalid(resourceAttributes.namespace ?? "", "must match metadata.namespace");
  }
  if (namespace && nonResourceAttributes)
    report.at("spec.nonResourceAttributes").invalid(nonResourceAttributes, "is not allowed here");
  for (const key of ["fieldSelector", "labelSelector"] as const) {
    const selector = resourceAttributes?.[key];
    if (selector) validateSelector(selector, report.at(`spec.resourceAttributes.${key}`), key === "labelSelector");
  }
  if (report.causes.length > 0) throw invalid({ group: "authorization.k8s.io", kind: "" }, "", report.causes);
}

function accessOf({ resourceAttributes, nonResourceAttributes }: SubjectAccessReview["spec"], user: User): Access {
  if (!resourceAttributes)
    return { user, verb: nonResourceAttributes?.verb ?? "", path: nonResourceAttributes?.path ?? "" };
  const { verb = "", group = "", resource: plural = "", subresource, namespace, name } = resourceAttributes;
  return { user, verb, group, plural, subresource, namespace, name };
}

function accessReviewKind(resource: Resource<SubjectAccessReview>, isSelf: boolean): KindSource {
  return defineKind<SubjectAccessReview>({
    resource,
    async answer(review, { authorizer, request, release }) {
      validateReview(review, isSelf, release);
      const user = isSelf ? request.user : { username: review.spec.user ?? "", groups: review.spec.groups ?? [] };
      return { code: 201, body: { ...review, status: { ...authorizer.decide(accessOf(review.spec, user)) } } };
    },
  });
}

export const subjectAccessReviewKind = accessReviewKind(subjectAccessReviews, false);
export const localSubjectAccessReviewKind = accessReviewKind(localSubjectAccessReviews, false);
export const selfSubjectAccessReviewKind = accessReviewKind(selfSubjectAccessReviews, true);

export const selfSubjectRulesReviewKind = defineKind<SelfSubjectRulesReview>({
  resource: selfSubjectRulesReviews,
  async answer({ kind, apiVersion, metadata: { creationTimestamp }, spec }, { storage, request }) {
    if (!spec.namespace) throw badRequest("no namespace on request");
    const granted = [...grantsOf(storage, request.user, spec.namespace)].map(({ rules }) => rules);
    const rules = granted.flatMap((each) => (each instanceof StatusError ? [] : each));
    const status = {
      resourceRules: rules.filter((rule) => rule.resources).map(({ nonResourceURLs: _, ...rule }) => rule),
      nonResourceRules: rules.flatMap(({ verbs, nonResourceURLs }) =>
        nonResourceURLs ? { verbs, nonResourceURLs } : [],
      ),
      incomplete: false,
      evaluationError: granted.find((each) => each instanceof StatusError)?.message,
    };
    return { code: 201, body: { kind, apiVersion, metadata: { creationTimestamp }, spec: {}, status } };
  },
});
