import type {
  CrossVersionObjectReference,
  HorizontalPodAutoscaler,
  HPAScalingRules,
  MetricIdentifier,
  MetricSpec,
  MetricTarget,
} from "../../../model/generated/types.ts";
import { dnsLabel, pathSegment } from "../../../model/values/names.ts";
import { nanosOf } from "../../../model/values/quantity.ts";
import { chosen, type Report } from "../../validation/report.ts";
import { containerResourceName, validateNonNegativeAmount } from "../../validation/resources.ts";

export const metricSources = ["object", "external", "pods", "resource", "containerResource"] as const;

const typeOf = (source: string) => source.charAt(0).toUpperCase() + source.slice(1);

function validateReference(reference: CrossVersionObjectReference, at: Report): void {
  at.at("kind").requiredFormat(reference.kind, pathSegment);
  at.at("name").requiredFormat(reference.name, pathSegment);
}

function validateScaleTarget(
  reference: CrossVersionObjectReference,
  previous: CrossVersionObjectReference | undefined,
  at: Report,
): void {
  const { apiVersion = "", kind } = reference;
  validateReference(reference, at);
  if (at.release.minor < 34) return;
  if (previous && previous.apiVersion === reference.apiVersion && previous.kind === kind) return;
  if (apiVersion.split("/").length > 2) at.at("apiVersion").invalid(apiVersion, "must be a group and a version");
  else if (kind !== "ReplicationController" && apiVersion.indexOf("/") < 1)
    at.at("apiVersion").invalid(apiVersion, "must specify an API group");
}

function validateTarget(target: MetricTarget, at: Report): void {
  at.requiredFields(target, "type");
  if (!["Utilization", "Value", "AverageValue"].includes(target.type))
    at.at("type").invalid(target.type, "must be Utilization, Value or AverageValue");
  for (const field of ["value", "averageValue"] as const) {
    if (target[field] !== undefined && nanosOf(target[field]) <= 0n)
      at.at(field).invalid(target[field], "must be positive");
  }
  at.at("averageUtilization").positive(target.averageUtilization);
}

/** A target that is given in one of two ways. */
function validateEither(
  target: MetricTarget,
  first: keyof MetricTarget,
  second: keyof MetricTarget,
  blamed: [string, string],
  at: Report,
): void {
  validateTarget(target, at);
  const count = chosen(target, [first, second]).length;
  if (count === 0) at.at(blamed[0]).required(`must set either ${first} or ${second}`);
  if (count === 2) at.at(blamed[1]).forbidden(`may not set both ${first} and ${second}`);
}

const validateName = ({ name }: MetricIdentifier, at: Report) => at.at("metric.name").requiredFormat(name, pathSegment);

const validateUsageTarget = (target: MetricTarget, at: Report) =>
  validateEither(target, "averageUtilization", "averageValue", ["averageUtilization", "averageValue"], at.at("target"));

function validateSource({ object, external, pods, resource, containerResource }: MetricSpec, at: Report): void {
  if (object) {
    validateReference(object.describedObject, at.at("describedObject"));
    validateName(object.metric, at);
    validateTarget(object.target, at.at("target"));
    if (!object.target.value) at.at("target").requiredFields(object.target, "averageValue");
  } else if (external) {
    validateName(external.metric, at);
    validateEither(external.target, "value", "averageValue", ["averageValue", "value"], at.at("target"));
  } else if (pods) {
    validateName(pods.metric, at);
    validateTarget(pods.target, at.at("target"));
    at.at("target").requiredFields(pods.target, "averageValue");
  } else if (resource) {
    at.requiredFields(resource, "name");
    validateUsageTarget(resource.target, at);
  } else if (containerResource) {
    at.at("name").requiredFormat(containerResource.name, containerResourceName);
    at.at("container").requiredFormat(containerResource.container, dnsLabel);
    validateUsageTarget(containerResource.target, at);
  }
}

function validateMetric(metric: MetricSpec, at: Report): void {
  at.requiredFields(metric, "type");
  at.at("type").oneOf(metric.type, metricSources.map(typeOf).sort());
  const present = chosen(metric, metricSources);
  if (present[0]) validateSource(metric, at.at(present[0]));
  const expected = metricSources.find((source) => typeOf(source) === metric.type);
  if (expected) at.requiredFields(metric, expected);
  if (present.length > 1)
    at.forbiddenFields(
      metric,
      present.filter((source) => source !== expected),
      "does not match `type`",
    );
}

function validateRules(rules: HPAScalingRules | undefined, at: Report): void {
  if (!rules) return;
  at.at("stabilizationWindowSeconds").within(rules.stabilizationWindowSeconds, 0, 3600);
  at.at("selectPolicy").oneOf(rules.selectPolicy, ["Disabled", "Max", "Min"]);
  if (!rules.policies?.length) at.at("policies").required();
  at.at("policies").each(rules.policies, ({ type, value, periodSeconds }, at) => {
    at.at("type").oneOf(type, ["Percent", "Pods"]);
    at.at("value").positive(value);
    at.at("periodSeconds").within(periodSeconds, 1, 1800);
  });
  validateNonNegativeAmount(rules.tolerance, at.at("tolerance"));
}

export function validateAutoscaler(
  { spec }: HorizontalPodAutoscaler,
  root: Report,
  previous: HorizontalPodAutoscaler | undefined,
): void {
  const { minReplicas = 1, maxReplicas, metrics, behavior } = spec;
  const at = root.at("spec");
  if (at.release.isOn("HPAScaleToZero") || previous?.spec.minReplicas === 0)
    at.at("minReplicas").nonNegative(minReplicas);
  else at.at("minReplicas").positive(minReplicas);
  at.at("maxReplicas").requiredSince(36, maxReplicas, (at) => at.positive(maxReplicas));
  if (maxReplicas < minReplicas)
    at.at("maxReplicas").invalid(maxReplicas, "must be greater than or equal to `minReplicas`");
  validateScaleTarget(spec.scaleTargetRef, previous?.spec.scaleTargetRef, at.at("scaleTargetRef"));
  at.at("metrics").each(metrics, validateMetric);
  if (minReplicas === 0 && !metrics?.some(({ type }) => type === "Object" || type === "External")) {
    at.at("metrics").forbidden("scaling to zero needs an Object or External metric");
  }
  validateRules(behavior?.scaleUp, at.at("behavior.scaleUp"));
  validateRules(behavior?.scaleDown, at.at("behavior.scaleDown"));
}

export function validateAutoscalerStatus(
  { status }: { status: { currentReplicas?: number; desiredReplicas: number } },
  at: Report,
): void {
  at.at("status").nonNegativeFields(status, "currentReplicas", "desiredReplicas");
}
