// What a Job's pods carry: the finalizer that keeps each until it is counted, and under Indexed, an index.
import { pods } from "../../model/generated/resources.ts";
import type { Container, Job, Pod, PodTemplateSpec } from "../../model/generated/types.ts";
import { hasFinalizer, isDeleting, withMetadata } from "../../model/meta/object.ts";
import { own } from "../../model/values/json.ts";
import { type Action, patch } from "../runner/actions.ts";
import { podFromTemplate, withAnnotations, withLabels } from "../shared/pods.ts";

export const TRACKING_FINALIZER = "batch.kubernetes.io/job-tracking";
const INDEX = "batch.kubernetes.io/job-completion-index";
const FAILURE_COUNT = "batch.kubernetes.io/job-index-failure-count";
const IGNORED_FAILURE_COUNT = "batch.kubernetes.io/job-index-ignored-failure-count";

/** The server keeps this many characters of a `generateName`. */
const NAME_PREFIX_LENGTH_MAX = 58;

export const isIndexed = ({ spec }: Job) => spec.completionMode === "Indexed";
export const isTracked = (pod: Pod) => hasFinalizer(pod, TRACKING_FINALIZER);

export function removeTrackingFinalizer(pod: Pod): Action {
  const metadata = { "$deleteFromPrimitiveList/finalizers": [TRACKING_FINALIZER] };
  return patch(pods, pod, { type: "strategic", body: { metadata } });
}

/** Whether the Job waits for a terminating pod to end before it replaces the pod. */
export function awaitsTermination({ spec }: Job): boolean {
  return spec.podReplacementPolicy === "Failed" || spec.podFailurePolicy !== undefined;
}

/** Unless the Job awaits termination, a pod has failed as soon as it is deleted, however it then ends. */
export function hasFailed(job: Job, pod: Pod): boolean {
  const { phase } = pod.status;
  return phase === "Failed" || (phase !== "Succeeded" && isDeleting(pod) && !awaitsTermination(job));
}

function countIn({ metadata }: Pod, annotation: string): number | undefined {
  const text = own(metadata.annotations, annotation) ?? "";
  return /^\d+$/.test(text) ? Number(text) : undefined;
}

/** A pod's completion index, or undefined if it has none or one beyond the Job's completions. */
export function indexOf({ spec: { completions = 0 } }: Job, pod: Pod): number | undefined {
  const index = countIn(pod, INDEX);
  return index !== undefined && index < completions ? index : undefined;
}

/** The failures of one index, which each pod hands on to its replacement. */
export interface IndexFailures {
  readonly counted: number;
  readonly ignored: number;
}

export function failuresBefore(pod: Pod): IndexFailures {
  return { counted: countIn(pod, FAILURE_COUNT) ?? 0, ignored: countIn(pod, IGNORED_FAILURE_COUNT) ?? 0 };
}

export function jobPod(job: Job): PodTemplateSpec {
  const pod = podFromTemplate(job, job.spec.template);
  return withMetadata(pod, { finalizers: [...new Set([...(pod.metadata.finalizers ?? []), TRACKING_FINALIZER])] });
}

const indexVariable = {
  name: "JOB_COMPLETION_INDEX",
  valueFrom: { fieldRef: { apiVersion: "v1", fieldPath: `metadata.labels['${INDEX}']` } },
};

function withIndexVariable(container: Container): Container {
  const { env = [] } = container;
  return env.some(({ name }) => name === indexVariable.name)
    ? container
    : { ...container, env: [...env, indexVariable] };
}

/** Returns a function that makes the pod for an index. Its `failures` is for Jobs with `backoffLimitPerIndex`. */
export function indexedPods(job: Job): (index: number, failures: IndexFailures | undefined) => PodTemplateSpec {
  const { metadata, spec } = jobPod(job);
  const initContainers = spec.initContainers?.map(withIndexVariable);
  const containers = spec.containers.map(withIndexVariable);
  const { name } = job.metadata;
  return (index, failures) => {
    const suffix = `-${index}-`;
    const pod = {
      metadata: { ...metadata, generateName: name.slice(0, NAME_PREFIX_LENGTH_MAX - suffix.length) + suffix },
      spec: { ...spec, initContainers, containers, hostname: `${name}-${index}` },
    };
    return withAnnotations(withLabels(pod, { [INDEX]: String(index) }), {
      [INDEX]: String(index),
      ...(failures && { [FAILURE_COUNT]: String(failures.counted) }),
      ...(failures?.ignored ? { [IGNORED_FAILURE_COUNT]: String(failures.ignored) } : {}),
    });
  };
}
