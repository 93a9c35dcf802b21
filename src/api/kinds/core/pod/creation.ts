// What a pod gains that its template lacks.

import type {
  Container,
  LabelSelector,
  Pod,
  PodAffinity,
  PodSpec,
  PodStatus,
  ResourceRequirements,
} from "../../../../model/generated/types.ts";
import { containerResources } from "../../../../model/kinds/pod-resources.ts";
import { allContainers } from "../../../../model/kinds/pods.ts";
import { withCondition } from "../../../../model/meta/conditions.ts";
import { type ResourceList, type StringMap, withMetadata } from "../../../../model/meta/object.ts";
import type { Release } from "../../../../model/release/release.ts";
import { withDefaults } from "../../../../model/schema/canonical.ts";
import { deepEqual, own, without } from "../../../../model/values/json.ts";
import { nanosOf } from "../../../../model/values/quantity.ts";
import { Report } from "../../../validation/report.ts";
import { isHugePages } from "../../../validation/resources.ts";
import { mapShared, withChanges } from "../../defaults.ts";
import { APP_ARMOR_PREFIX, profileOf } from "../../pod-spec/annotations.ts";
import { isPodLevelResource } from "../../pod-spec/resources.ts";
import { PREFERRED, REQUIRED } from "../../pod-spec/scheduling.ts";
import { validateAppArmor } from "../../pod-spec/security.ts";

function withContainers(spec: PodSpec, change: (container: Container) => Container): PodSpec {
  return withChanges(spec, {
    containers: mapShared(spec.containers, change),
    initContainers: mapShared(spec.initContainers, change),
  });
}

function withRequestsAtLimits(resources: ResourceRequirements): ResourceRequirements {
  for (const name in resources.limits) {
    if (own(resources.requests, name) === undefined)
      return { ...resources, requests: { ...resources.limits, ...resources.requests } };
  }
  return resources;
}

const picking = (list: ResourceList | undefined, keeps: (name: string) => boolean) =>
  Object.fromEntries(Object.entries(list ?? {}).filter(([name]) => keeps(name)));

function defaultPodLevelResources(spec: PodSpec): ResourceRequirements | undefined {
  const { resources } = spec;
  if (!spec.containers || (!resources?.limits && !resources?.requests)) return resources;
  const hugePages = picking(
    containerResources(spec, "limits"),
    (name) => isHugePages(name) && !own(resources.requests, name),
  );
  const limits = { ...hugePages, ...resources.limits };
  if (Object.keys(limits).length === 0) return resources;
  const ofContainers = picking(containerResources(spec, "requests"), (name) => name === "cpu" || name === "memory");
  const requests = { ...picking(limits, isPodLevelResource), ...ofContainers, ...resources.requests };
  const defaulted = { ...resources, limits, requests };
  return deepEqual(defaulted, resources) ? resources : defaulted;
}

const initContainerAnnotations = ["alpha", "beta"].flatMap((stage) =>
  ["init-containers", "init-container-statuses"].map((name) => `pod.${stage}.kubernetes.io/${name}`),
);

export function defaultPod(pod: Pod): Pod {
  const { hostNetwork, terminationGracePeriodSeconds: grace = 0 } = pod.spec;
  let spec = withContainers(pod.spec, (container) =>
    withChanges(container, {
      resources: withRequestsAtLimits(container.resources),
      ports: hostNetwork
        ? mapShared(container.ports, (port) => withDefaults(port, { hostPort: port.containerPort }))
        : container.ports,
    }),
  );
  spec = withChanges(spec, {
    resources: defaultPodLevelResources(spec),
    enableServiceLinks: spec.enableServiceLinks ?? true,
    terminationGracePeriodSeconds: grace < 0 ? 1 : grace,
  });
  const defaulted = withChanges(pod, { spec });
  const { annotations } = pod.metadata;
  if (!annotations || !initContainerAnnotations.some((key) => key in annotations)) return defaulted;
  return withMetadata(defaulted, { annotations: without(annotations, ...initContainerAnnotations) });
}

export function qosClassOf(spec: PodSpec, { minor }: Release): PodStatus["qosClass"] {
  const containers = [...(spec.containers ?? []), ...(spec.initContainers ?? [])];
  const hasOwn = minor >= 37 ? spec.resources?.requests || spec.resources?.limits : spec.resources;
  const all = hasOwn ? [spec.resources] : containers.map(({ resources }) => resources);
  const amounts = all.flatMap((resources) =>
    ["cpu", "memory"].map((name) => ({
      request: nanosOf(resources?.requests?.[name]),
      limit: nanosOf(resources?.limits?.[name]),
    })),
  );
  if (amounts.every(({ request, limit }) => request <= 0n && limit <= 0n)) return "BestEffort";
  return amounts.every(({ request, limit }) => limit > 0n && request === limit) ? "Guaranteed" : "Burstable";
}

interface Keyed {
  readonly labelSelector?: LabelSelector;
  readonly matchLabelKeys?: readonly string[];
  readonly mismatchLabelKeys?: readonly string[];
}

/** Turns `matchLabelKeys` into requirements on the values that this pod has. */
function withOwnLabels<T extends Keyed>(term: T, labels: StringMap | undefined): T {
  const requirements = (keys: readonly string[] = [], operator: string) =>
    keys.flatMap((key) => {
      const value = own(labels, key);
      return value === undefined ? [] : [{ key, operator, values: [value] }];
    });
  const added = [...requirements(term.matchLabelKeys, "In"), ...requirements(term.mismatchLabelKeys, "NotIn")];
  if (!term.labelSelector || added.length === 0) return term;
  const matchExpressions = [...(term.labelSelector.matchExpressions ?? []), ...added];
  return { ...term, labelSelector: { ...term.labelSelector, matchExpressions } };
}

function withLabelKeysResolved({ metadata: { labels }, spec }: Pod, release: Release): PodSpec {
  const resolve = (side: PodAffinity | undefined) =>
    side &&
    withChanges(side, {
      [REQUIRED]: mapShared(side[REQUIRED], (term) => withOwnLabels(term, labels)),
      [PREFERRED]: mapShared(side[PREFERRED], (each) =>
        withChanges(each, { podAffinityTerm: withOwnLabels(each.podAffinityTerm, labels) }),
      ),
    });
  const { affinity } = spec;
  return withChanges(spec, {
    affinity:
      affinity &&
      withChanges(affinity, {
        podAffinity: resolve(affinity.podAffinity),
        podAntiAffinity: resolve(affinity.podAntiAffinity),
      }),
    topologySpreadConstraints: release.isOn("MatchLabelKeysInPodTopologySpreadSelectorMerge")
      ? mapShared(spec.topologySpreadConstraints, (each) => withOwnLabels(each, labels))
      : spec.topologySpreadConstraints,
  });
}

function withAppArmorFields(spec: PodSpec, annotations: StringMap | undefined): PodSpec {
  if (!annotations || spec.os?.name === "windows") return spec;
  return withContainers(spec, (container) => {
    const appArmorProfile = profileOf(own(annotations, APP_ARMOR_PREFIX + container.name));
    if (!appArmorProfile || container.securityContext?.appArmorProfile) return container;
    const report = new Report();
    validateAppArmor(appArmorProfile, report);
    if (report.causes.length > 0 || deepEqual(appArmorProfile, spec.securityContext?.appArmorProfile)) return container;
    return { ...container, securityContext: { ...container.securityContext, appArmorProfile } };
  });
}

/** Until 1.34 a profile is also written as an annotation, for older kubelets. */
function withAppArmorAnnotations({ metadata: { annotations }, spec }: Pod): StringMap | undefined {
  if (spec.os?.name === "windows") return annotations;
  const derived = allContainers(spec).flatMap(({ name, securityContext }) => {
    const { type, localhostProfile } = securityContext?.appArmorProfile ?? spec.securityContext?.appArmorProfile ?? {};
    const local = localhostProfile === undefined ? undefined : `localhost/${localhostProfile}`;
    const text = own({ Unconfined: "unconfined", RuntimeDefault: "runtime/default", Localhost: local }, type ?? "");
    return text ? [[APP_ARMOR_PREFIX + name, text]] : [];
  });
  return derived.length > 0 ? { ...Object.fromEntries(derived), ...annotations } : annotations;
}

const gatedCondition = {
  type: "PodScheduled",
  status: "False",
  reason: "SchedulingGated",
  message: "Scheduling is blocked due to non-empty scheduling gates",
};

export function prepareNewPod(pod: Pod, nowMs: number, release: Release): Pod {
  const spec = withAppArmorFields(withLabelKeysResolved(pod, release), pod.metadata.annotations);
  const conditions = spec.schedulingGates && withCondition(pod.status.conditions, gatedCondition, nowMs);
  const annotations = release.minor < 34 ? withAppArmorAnnotations({ ...pod, spec }) : pod.metadata.annotations;
  return {
    ...withMetadata(pod, { annotations }),
    spec,
    status: { phase: "Pending", conditions, qosClass: qosClassOf(spec, release) },
  };
}
