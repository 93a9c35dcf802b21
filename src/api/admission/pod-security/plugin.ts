import {
  cronJobs,
  daemonSets,
  deployments,
  jobs,
  namespaces,
  pods,
  podTemplates,
  replicaSets,
  replicationControllers,
  statefulSets,
} from "../../../model/generated/resources.ts";
import type { CronJob, Deployment, Pod, PodTemplate, PodTemplateSpec } from "../../../model/generated/types.ts";
import { invalid } from "../../../model/meta/errors.ts";
import type { KubeObject } from "../../../model/meta/object.ts";
import type { Release } from "../../../model/release/release.ts";
import { minorIn } from "../../../model/release/release.ts";
import { compareText } from "../../../model/values/json.ts";
import type { Context } from "../../context.ts";
import { Report } from "../../validation/report.ts";
import { type Admission, type AdmissionPlugin, refusal } from "../plugin.ts";
import { violationsOf } from "./standards.ts";

const PREFIX = "pod-security.kubernetes.io/";
const levels = ["privileged", "baseline", "restricted"];
const withTemplate = [daemonSets, deployments, jobs, replicaSets, replicationControllers, statefulSets].map(
  ({ id }) => id,
);

interface Policy {
  readonly level: string;
  readonly version: string;
  /** The version that the checks follow, which is no later than the release. */
  readonly minor: number;
}

const nameOf = ({ level, version }: Policy) => `"${level}:${version}"`;

function policyOf(namespace: KubeObject | undefined, mode: "enforce" | "audit" | "warn", release: Release): Policy {
  const labels = namespace?.metadata.labels;
  const level = labels?.[PREFIX + mode];
  // With no level of its own, warning follows enforcement, so that a Deployment is warned about pods that will be refused.
  if (!level && mode === "warn") return policyOf(namespace, "enforce", release);
  const version = labels?.[`${PREFIX}${mode}-version`] ?? "latest";
  return { level: level ?? "privileged", version, minor: Math.min(minorIn(version) ?? Infinity, release.minor) };
}

function violationsUnder({ metadata, spec }: PodTemplateSpec, { level, minor }: Policy) {
  if (level === "privileged") return [];
  const containers = [...(spec.initContainers ?? []), ...spec.containers, ...(spec.ephemeralContainers ?? [])];
  return violationsOf({ metadata, spec, containers }, level, minor);
}

const describe = (template: PodTemplateSpec, policy: Policy) =>
  violationsUnder(template, policy)
    .map(({ reason, detail }) => `${reason} (${detail})`)
    .join(", ");

function templateOf({ resource: { id }, object, previous }: Admission): PodTemplateSpec | undefined {
  if (!object) return undefined;
  if (id === cronJobs.id) return (object as CronJob).spec.jobTemplate.spec.template;
  if (id === podTemplates.id) return (object as PodTemplate).template;
  if (id !== pods.id) return withTemplate.includes(id) ? (object as Deployment).spec.template : undefined;
  const images = ({ spec }: Pod) =>
    [spec.containers, spec.initContainers, spec.ephemeralContainers]
      .flatMap((list = []) => list.map(({ image }) => image))
      .join();
  // A running pod is judged again only when it gets other containers.
  return previous && images(previous as Pod) === images(object as Pod) ? undefined : (object as Pod);
}

function validateLabels({ metadata: { labels = {}, name } }: KubeObject): void {
  const report = new Report();
  for (const mode of ["enforce", "audit", "warn"]) {
    const check = (key: string, isValid: (value: string) => boolean, advice: string) => {
      const value = labels[key];
      if (value !== undefined && !isValid(value)) report.at("metadata.labels").key(key).invalid(value, advice);
    };
    check(PREFIX + mode, (level) => levels.includes(level), `must be one of ${levels.join(", ")}`);
    check(
      `${PREFIX}${mode}-version`,
      (version) => /^(latest|v1\.(0|[1-9]\d*))$/.test(version),
      'must be "latest" or "v1.x"',
    );
  }
  if (report.causes.length > 0) throw invalid(namespaces, name, report.causes);
}

function warnOfExistingPods(namespace: KubeObject, previous: KubeObject, { storage, warn, release }: Context): void {
  const policy = policyOf(namespace, "enforce", release);
  const before = policyOf(previous, "enforce", release);
  if (policy.version === before.version && levels.indexOf(policy.level) <= levels.indexOf(before.level)) return;
  const namesByReasons = new Map<string, string[]>();
  for (const pod of storage.list(pods, namespace.metadata.name)) {
    const reasons = violationsUnder(pod, policy)
      .map(({ reason }) => reason)
      .join(", ");
    if (reasons && !namesByReasons.get(reasons)?.push(pod.metadata.name))
      namesByReasons.set(reasons, [pod.metadata.name]);
  }
  if (namesByReasons.size === 0) return;
  warn(
    `existing pods in namespace "${namespace.metadata.name}" violate the new PodSecurity enforce level ${nameOf(policy)}`,
  );
  const lines = [...namesByReasons].map(([reasons, names]) => {
    const others = names.length > 1 ? ` (and ${names.length - 1} other pod${names.length > 2 ? "s" : ""})` : "";
    return `${names.sort()[0]}${others}: ${reasons}`;
  });
  for (const line of lines.sort(compareText)) warn(line);
}

/** Holds pods to the level that their namespace's labels name. */
export const podSecurity: AdmissionPlugin = {
  concerns: (_, subresource) => !subresource || subresource === "ephemeralcontainers",
  validate(admission, context) {
    const { resource, object, previous, subresource } = admission;
    if (resource.id === namespaces.id && object && !subresource) {
      validateLabels(object);
      if (previous) warnOfExistingPods(object, previous, context);
    }
    const template = templateOf(admission);
    if (!template) return;
    const namespace = context.storage.get(namespaces, { name: admission.namespace ?? "" });
    const { release } = context;
    const enforced = policyOf(namespace, "enforce", release);
    const advised = policyOf(namespace, "warn", release);
    const audited = policyOf(namespace, "audit", release);
    const { record } = context.request;
    if (resource.id === pods.id) record.annotate(`${PREFIX}enforce-policy`, `${enforced.level}:${enforced.version}`);
    const findings = describe(template, audited);
    if (findings)
      record.annotate(`${PREFIX}audit-violations`, `would violate PodSecurity ${nameOf(audited)}: ${findings}`);
    const violations = resource.id === pods.id && describe(template, enforced);
    if (violations) throw refusal(admission, `violates PodSecurity ${nameOf(enforced)}: ${violations}`);
    const doubts = describe(template, advised);
    if (doubts) context.warn(`would violate PodSecurity ${nameOf(advised)}: ${doubts}`);
  },
};
