import { jobs } from "../../../model/generated/resources.ts";
import type { Container, Job, JobSpec, PodTemplateSpec } from "../../../model/generated/types.ts";
import { isConditionTrue } from "../../../model/meta/conditions.ts";
import { matchesSelector } from "../../../model/meta/label-selector.ts";
import { isDeleting, withMetadata } from "../../../model/meta/object.ts";
import { withDefaults } from "../../../model/schema/canonical.ts";
import { dnsLabel } from "../../../model/values/names.ts";
import { timeOf } from "../../../model/values/time.ts";
import { ageColumn, ageOf, nameColumn } from "../../columns.ts";
import { defineKind, specChanged, statusSubresource } from "../../kind.ts";
import { INT32_MAX } from "../../validation/formats.ts";
import { validateLabelSelector } from "../../validation/metadata.ts";
import type { Report } from "../../validation/report.ts";
import {
  isWellFormed,
  selectorColumn,
  templateColumns,
  templateWarnings,
  validateSelectsTemplate,
} from "../apps/workload.ts";
import { withChanges } from "../defaults.ts";
import { templateHints } from "../pod-spec/hints.ts";
import { hostnameWarnings } from "../pod-spec/warnings.ts";
import { jobSpecDefaults, validateJobSpec } from "./job-spec.ts";
import { validateJobStatus } from "./job-status.ts";

const UID_LABEL = "batch.kubernetes.io/controller-uid";
const ORPHANS_PODS =
  "child pods are preserved by default when jobs are deleted; set propagationPolicy=Background to remove them or set propagationPolicy=Orphan to suppress this warning";

/** These defaults are on the Job and not on JobSpec, because a CronJob's template gets none of them. */
function defaultJob(job: Job): Job {
  const { spec, metadata } = job;
  return withChanges(job, {
    metadata: withDefaults(metadata, { labels: spec.template.metadata.labels }),
    spec: withDefaults(spec, {
      completions: spec.parallelism === undefined ? 1 : undefined,
      parallelism: 1,
      backoffLimit: spec.backoffLimitPerIndex === undefined ? 6 : INT32_MAX,
      completionMode: "NonIndexed",
      suspend: false,
      manualSelector: false,
      podReplacementPolicy: spec.podFailurePolicy ? "Failed" : "TerminatingOrFailed",
    }),
  });
}

function generatedLabels({ metadata: { name = "", uid } }: Job): Record<string, string> {
  return { "controller-uid": uid, "job-name": name, [UID_LABEL]: uid, "batch.kubernetes.io/job-name": name };
}

function withGeneratedSelector(job: Job): Job {
  const { metadata, spec } = job;
  const labels = { ...generatedLabels(job), ...spec.template.metadata.labels };
  const selector = { ...spec.selector, matchLabels: { [UID_LABEL]: metadata.uid, ...spec.selector?.matchLabels } };
  const next = { ...job, spec: { ...spec, selector, template: withMetadata(spec.template, { labels }) } };
  // A Job that took its labels from its template takes the generated ones too.
  return metadata.labels === spec.template.metadata.labels ? withMetadata(next, { labels }) : next;
}

function validateGeneratedSelector(job: Job, previous: Job | undefined, at: Report): void {
  const { selector, template } = job.spec;
  const expected = generatedLabels(job);
  for (const [key, value] of Object.entries(expected)) {
    // A Job from before the prefixed labels existed need not gain them.
    if (previous && key.includes("/") && previous.spec.template.metadata.labels?.[key] === undefined) continue;
    const actual = template.metadata.labels?.[key];
    const label = at.at("template.metadata.labels").key(key);
    if (actual === undefined) label.required(`must be '${value}'`);
    else if (actual !== value) label.invalid(actual, `must be '${value}'`);
  }
  if (isWellFormed(selector) && !matchesSelector(expected, selector)) {
    at.at("selector").invalid(selector, "`selector` not auto-generated; set manualSelector to choose your own");
  }
}

/** While a suspended job has no pods, a queue may still decide where its pods go. */
function withoutPlacement({ metadata, spec }: PodTemplateSpec) {
  const { podAffinity, podAntiAffinity } = spec.affinity ?? {};
  return {
    metadata: { ...metadata, labels: undefined, annotations: undefined },
    spec: {
      ...spec,
      affinity: { podAffinity, podAntiAffinity },
      nodeSelector: undefined,
      tolerations: undefined,
      schedulingGates: undefined,
    },
  };
}

function withoutResources({ metadata, spec }: PodTemplateSpec): PodTemplateSpec {
  const unsized = (container: Container) => ({ ...container, resources: {} });
  return {
    metadata,
    spec: { ...spec, containers: spec.containers?.map(unsized), initContainers: spec.initContainers?.map(unsized) },
  };
}

function validateTemplateChange({ template }: JobSpec, { spec: before, status }: Job, at: Report): void {
  const isIdle =
    !status.startTime ||
    (at.release.isOn("MutableSchedulingDirectivesForSuspendedJobs") &&
      isConditionTrue(status.conditions, "Suspended") &&
      !status.active);
  if (!before.suspend || !isIdle) return at.immutable(template, before.template);
  if (!at.release.isOn("MutablePodResourcesForSuspendedJobs"))
    return at.immutable(withoutPlacement(template), withoutPlacement(before.template));
  const [fixed, fixedBefore] = [template, before.template].map((each) => withoutPlacement(withoutResources(each)).spec);
  at.at("spec").immutable(fixed, fixedBefore);
}

function validateChange(spec: JobSpec, job: Job, at: Report): void {
  const before = job.spec;
  if (spec.completionMode !== "Indexed") at.immutableFields(spec, before, "completions");
  else if (
    spec.completions !== undefined &&
    spec.completions !== before.completions &&
    spec.completions !== spec.parallelism
  ) {
    at.at("completions").invalid(spec.completions, "can only be modified in tandem with spec.parallelism");
  }
  at.immutableFields(spec, before, "selector");
  validateTemplateChange(spec, job, at.at("template"));
  at.immutableFields(
    spec,
    before,
    "completionMode",
    "podFailurePolicy",
    "backoffLimitPerIndex",
    "managedBy",
    "successPolicy",
  );
}

function validateJob(job: Job, root: Report, previous: Job | undefined): void {
  const { metadata, spec } = job;
  const at = root.at("spec");
  if (spec === previous?.spec) return;
  if (spec.selector && !spec.manualSelector && !(previous && at.release.minor >= 37))
    validateGeneratedSelector(job, previous, at);
  validateJobSpec(spec, at);
  at.requiredFields(spec, "selector");
  validateLabelSelector(spec.selector, at.at("selector"));
  if (isWellFormed(spec.selector)) validateSelectsTemplate(spec, at);
  const lastHostname = `${metadata.name ?? ""}-${(spec.completions ?? 0) - 1}`;
  if (spec.completionMode === "Indexed" && (spec.completions ?? 0) > 0 && dnsLabel(lastHostname).length > 0) {
    root
      .at("metadata.name")
      .invalid(metadata.name, `the hostname of its last pod, ${lastHostname}, would not be a DNS label`);
  }
  if (previous) validateChange(spec, previous, at);
}

function statusOf(job: Job): string {
  const first = (...types: string[]) => types.find((type) => isConditionTrue(job.status.conditions, type));
  const ongoing = isDeleting(job) ? "Terminating" : first("Suspended", "FailureTarget", "SuccessCriteriaMet");
  return first("Complete", "Failed") ?? ongoing ?? "Running";
}

function completionsOf({ spec: { completions, parallelism = 0 }, status: { succeeded = 0 } }: Job): string {
  return `${succeeded}/${completions ?? (parallelism > 1 ? `1 of ${parallelism}` : 1)}`;
}

function durationOf({ status: { startTime, completionTime } }: Job, nowMs: number): string {
  return startTime ? ageOf(startTime, completionTime ? timeOf(completionTime) : nowMs) : "";
}

export const jobKind = defineKind<Job>({
  resource: jobs,
  defaults: { ...jobSpecDefaults, Job: defaultJob },
  prepare: (next, previous) => (previous || next.spec.manualSelector ? next : withGeneratedSelector(next)),
  isNewGeneration: specChanged,
  validate: validateJob,
  warnings: (next, previous, release) => [
    ...(previous ? [] : hostnameWarnings(next.metadata, "Pod names and hostnames")),
    ...templateWarnings(next, previous, release),
  ],
  hints: {
    ...templateHints(),
    "spec.replicas": "a Job counts its pods with spec.parallelism and spec.completions",
    "spec.schedule": "spec.schedule belongs to a CronJob",
    "spec.template.spec.backoffLimit": "backoffLimit belongs directly under spec",
  },
  // Upstream's default dates from before garbage collection. kubectl always asks for another policy.
  defaultPropagation: "Orphan",
  checkDeletion(_job, { request: { deleteOptions = {} }, warn }) {
    if (deleteOptions.propagationPolicy === undefined && deleteOptions.orphanDependents === undefined)
      warn(ORPHANS_PODS);
  },
  subresources: { status: statusSubresource<Job>({ validate: validateJobStatus }) },
  selectableFields: { "status.successful": ({ status }) => status.succeeded ?? 0 },
  columns: [
    nameColumn,
    { name: "Status", cell: statusOf },
    { name: "Completions", cell: completionsOf },
    { name: "Duration", cell: durationOf },
    ageColumn,
    ...templateColumns,
    selectorColumn,
  ],
});
