// autoscaling/v1 knows one metric, CPU. What else v2 can say travels in annotations, so that nothing is lost.

import { autoscalingV1HorizontalPodAutoscalers, horizontalPodAutoscalers } from "../../../model/generated/resources.ts";
import type {
  AutoscalingV1HorizontalPodAutoscaler as AutoscalerV1,
  HorizontalPodAutoscaler,
  HPAScalingRules,
  MetricSpec,
} from "../../../model/generated/types.ts";
import type { StringMap } from "../../../model/meta/object.ts";
import { withMetadata } from "../../../model/meta/object.ts";
import type { Release } from "../../../model/release/release.ts";
import { canonicalize } from "../../../model/schema/canonical.ts";
import { DecodeError } from "../../../model/schema/decode-error.ts";
import { structSchema } from "../../../model/schema/schema.ts";
import { deepEqual, isJsonArray, isJsonObject, type Json, stringifyJson, without } from "../../../model/values/json.ts";
import { parseJson } from "../../../wire/json.ts";
import { defineKind, statusSubresource } from "../../kind.ts";
import { filling, withoutFields } from "../defaults.ts";
import { columnsThrough } from "../views.ts";
import { autoscalerColumns, cpuMetric, defaultBehavior } from "./autoscaler.ts";
import { flattenMetric, nestMetric } from "./v1-metrics.ts";
import { validateAutoscaler, validateAutoscalerStatus } from "./validation.ts";

const PREFIX = "autoscaling.alpha.kubernetes.io/";
const carriers = ["metrics", "current-metrics", "conditions", "behavior"].map((name) => PREFIX + name);

function withKeys(value: Json | undefined, rename: (key: string) => string): Json | undefined {
  if (isJsonArray(value)) return value.map((item) => withKeys(item, rename) ?? null);
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [rename(key), withKeys(item, rename)]));
}

/** Upstream writes this annotation from its internal type: capitals, and null for what is absent. */
function behaviorText({ behavior }: HorizontalPodAutoscaler["spec"], { schemas }: Release): Json | undefined {
  const absent = Object.fromEntries([...schemas.struct("HPAScalingRules").fields.keys()].map((name) => [name, null]));
  const full = (rules: HPAScalingRules | undefined) => (rules ? { ...absent, ...rules } : null);
  const complete = behavior && { scaleUp: full(behavior.scaleUp), scaleDown: full(behavior.scaleDown) };
  return withKeys(complete, (key) => key.charAt(0).toUpperCase() + key.slice(1));
}

const cpuTargetOf = ({ resource }: MetricSpec) =>
  resource?.name === "cpu" ? resource.target.averageUtilization : undefined;

function fromStored({ metadata, spec, status }: HorizontalPodAutoscaler, release: Release): AutoscalerV1 {
  const others = spec.metrics?.filter((metric) => cpuTargetOf(metric) === undefined) ?? [];
  const carried = Object.entries({
    metrics: others.length > 0 ? others.map((metric) => flattenMetric(metric, "target")) : undefined,
    "current-metrics": status.currentMetrics?.map((metric) => flattenMetric(metric, "current")),
    conditions: status.conditions,
    behavior: behaviorText(spec, release),
  }).flatMap(([name, value]) => (value ? [[PREFIX + name, stringifyJson(value)]] : []));
  const cpu = status.currentMetrics?.findLast(
    ({ resource }) => resource?.name === "cpu" && resource.current.averageUtilization !== undefined,
  );
  const view = {
    kind: "HorizontalPodAutoscaler",
    apiVersion: "autoscaling/v1",
    metadata: {
      ...metadata,
      annotations: { ...without(metadata.annotations, ...carriers), ...Object.fromEntries(carried) },
    },
    spec: {
      ...spec,
      targetCPUUtilizationPercentage: spec.metrics?.map(cpuTargetOf).find((target) => target !== undefined),
    },
    status: { ...status, currentCPUUtilizationPercentage: cpu?.resource?.current.averageUtilization },
  };
  return canonicalize(view, structSchema("AutoscalingV1HorizontalPodAutoscaler"));
}

function converted({ metadata, spec, status }: AutoscalerV1, annotations: StringMap): HorizontalPodAutoscaler {
  const read = (name: string): Json | undefined => parseJson(annotations[PREFIX + name] ?? "null") ?? undefined;
  const listOf = (value: Json | undefined) => (isJsonArray(value) ? value : undefined);
  const { targetCPUUtilizationPercentage: target } = spec;
  const { currentCPUUtilizationPercentage: averageUtilization } = status;
  const others = listOf(read("metrics"))?.map((metric) => nestMetric(metric, "target")) ?? [];
  const cpuNow =
    averageUtilization === undefined
      ? undefined
      : [{ type: "Resource", resource: { name: "cpu", current: { averageUtilization } } }];
  const stored = {
    kind: "HorizontalPodAutoscaler",
    apiVersion: "autoscaling/v2",
    metadata: { ...metadata, annotations: without(metadata.annotations, ...carriers) },
    spec: {
      ...spec,
      metrics: target === undefined && others.length > 0 ? others : [...others, cpuMetric(target)],
      behavior: withKeys(read("behavior"), (key) => key.charAt(0).toLowerCase() + key.slice(1)),
    },
    status: {
      ...status,
      currentMetrics: listOf(read("current-metrics"))?.map((metric) => nestMetric(metric, "current")) ?? cpuNow,
      conditions: read("conditions"),
    },
  };
  const schema = structSchema("HorizontalPodAutoscaler");
  const decoded = canonicalize<HorizontalPodAutoscaler>(stored, schema);
  const behavior = decoded.spec.behavior && defaultBehavior(decoded.spec.behavior);
  return canonicalize({ ...decoded, spec: { ...decoded.spec, behavior } }, schema, { previous: decoded });
}

/** The annotation always has a value for an Object metric. From 1.36, a zero beside an average is read as none. */
function withoutZeroValue(metric: MetricSpec): MetricSpec {
  const { object } = metric;
  if (object?.target.value !== "0" || !object.target.averageValue) return metric;
  return { ...metric, object: { ...object, target: withoutFields(object.target, "value") } };
}

function toStored(view: AutoscalerV1, { minor }: Release): HorizontalPodAutoscaler {
  // As upstream does, this ignores an annotation that cannot be read.
  const isReadable = ([key, text]: [string, string]) => {
    try {
      return carriers.includes(key) && Boolean(converted(view, { [key]: text }));
    } catch (error) {
      if (error instanceof DecodeError) return false;
      throw error;
    }
  };
  const stored = converted(
    view,
    Object.fromEntries(Object.entries(view.metadata.annotations ?? {}).filter(isReadable)),
  );
  if (minor < 36 || !stored.spec.metrics) return stored;
  return { ...stored, spec: { ...stored.spec, metrics: stored.spec.metrics.map(withoutZeroValue) } };
}

/** Takes the spec from one version and the status from another, with the annotations that carry each. */
function combined(
  metadata: AutoscalerV1["metadata"],
  ofSpec: AutoscalerV1,
  ofStatus: AutoscalerV1 | undefined,
  release: Release,
): AutoscalerV1 {
  const status = ofStatus ? toStored(ofStatus, release).status : { desiredReplicas: 0 };
  return fromStored({ ...toStored(ofSpec, release), metadata, status }, release);
}

export const autoscalerV1Kind = defineKind<AutoscalerV1>({
  resource: autoscalingV1HorizontalPodAutoscalers,
  defaults: { AutoscalingV1HorizontalPodAutoscalerSpec: filling({ minReplicas: 1 }) },
  prepare: (next, previous, { release }) => {
    const prepared = combined(next.metadata, next, previous, release);
    // Upstream compares the behaviour before it has its defaults, so one that leaves them out always counts as changed.
    const [given, full] = [next, prepared].map(({ metadata }) => metadata.annotations?.[`${PREFIX}behavior`]);
    if (!previous || given === full || !release.isOn("HPAGeneration")) return prepared;
    return withMetadata(prepared, { generation: (previous.metadata.generation ?? 0) + 1 });
  },
  validate: (next, at, previous) =>
    validateAutoscaler(toStored(next, at.release), at, previous && toStored(previous, at.release)),
  hints: {
    "spec.metrics": "spec.metrics needs apiVersion autoscaling/v2",
    "spec.behavior": "spec.behavior needs apiVersion autoscaling/v2",
  },
  subresources: {
    status: statusSubresource<AutoscalerV1>({
      prepare: (next, previous, { release }) => combined(next.metadata, previous, next, release),
      validate: validateAutoscalerStatus,
    }),
  },
  byRelease: (release) => ({
    columns: columnsThrough(autoscalerColumns, (view: AutoscalerV1) => toStored(view, release)),
    ...(release.isOn("HPAGeneration") && {
      isNewGeneration: (next, previous) => !deepEqual(toStored(next, release).spec, toStored(previous, release).spec),
    }),
    storedAs: {
      resource: horizontalPodAutoscalers,
      toStored: (view: AutoscalerV1) => toStored(view, release),
      fromStored: (stored: HorizontalPodAutoscaler) => fromStored(stored, release),
    },
  }),
});
