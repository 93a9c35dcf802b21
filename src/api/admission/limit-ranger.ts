import { limitRanges, persistentVolumeClaims, pods } from "../../model/generated/resources.ts";
import type {
  Container,
  LimitRange,
  LimitRangeItem,
  PersistentVolumeClaim,
  Pod,
  ResourceRequirements,
} from "../../model/generated/types.ts";
import { podResources } from "../../model/kinds/pod-resources.ts";
import { isDeleting, type ResourceList, withMetadata } from "../../model/meta/object.ts";
import { own } from "../../model/values/json.ts";
import { compareQuantities, milliOf } from "../../model/values/quantity.ts";
import { type Admission, type AdmissionPlugin, isCreationOf, joinFaults, refusal } from "./plugin.ts";

function withDefaultResources(pod: Pod, { spec: { limits } }: LimitRange): Pod {
  const items = limits?.filter(({ type }) => type === "Container") ?? [];
  const defaults: Record<"requests" | "limits", ResourceList> = {
    requests: Object.assign({}, ...items.map((item) => item.defaultRequest)),
    limits: Object.assign({}, ...items.map((item) => item.default)),
  };
  const notes: string[] = [];
  const filled = (role: string) => (container: Container) => {
    const resources = { ...container.resources };
    for (const which of ["requests", "limits"] as const) {
      const added = Object.keys(defaults[which]).filter((name) => own(resources[which], name) === undefined);
      if (added.length > 0)
        notes.push(`${added.sort().join(", ")} ${which.slice(0, -1)} for ${role} ${container.name}`);
      resources[which] = { ...defaults[which], ...resources[which] };
    }
    return { ...container, resources };
  };
  const containers = pod.spec.containers?.map(filled("container"));
  const initContainers = pod.spec.initContainers?.map(filled("init container"));
  if (notes.length === 0) return pod;
  const annotations = {
    ...pod.metadata.annotations,
    "kubernetes.io/limit-ranger": `LimitRanger plugin set: ${notes.join("; ")}`,
  };
  return { ...withMetadata(pod, { annotations }), spec: { ...pod.spec, containers, initContainers } };
}

function faultsOf(
  { type, min = {}, max = {}, maxLimitRequestRatio = {} }: LimitRangeItem,
  { requests, limits }: ResourceRequirements,
): string[] {
  const isClaim = type === "PersistentVolumeClaim";
  const bound = (word: string, name: string, amount: string, needed: "request" | "limit", sign: 1 | -1) => {
    const rule = `${word} ${name} usage per ${type} is ${amount}`;
    const given = { request: own(requests, name), limit: own(limits, name) };
    if (given[needed] === undefined) return `${rule}.  No ${needed} is specified`;
    const order =
      isClaim && sign > 0 ? (["request"] as const) : ([needed, needed === "limit" ? "request" : "limit"] as const);
    const beyond = order.find(
      (which) => given[which] !== undefined && compareQuantities(given[which], amount) === sign,
    );
    return beyond ? `${rule}, but ${beyond} is ${given[beyond]}` : [];
  };
  const ratio = ([name, amount]: [string, string]) => {
    const rule = `${name} max limit to request ratio per ${type} is ${amount}`;
    const request = milliOf(own(requests, name));
    const limit = milliOf(own(limits, name));
    if (!request || !limit)
      return `${rule}, but no ${request ? "limit" : "request"} is specified or ${request ? "limit" : "request"} is 0`;
    return (1000 * limit) / request > milliOf(amount)
      ? `${rule}, but provided ratio is ${(limit / request).toFixed(6)}`
      : [];
  };
  return [
    ...Object.entries(min).flatMap(([name, amount]) => bound("minimum", name, amount, "request", -1)),
    ...Object.entries(max).flatMap(([name, amount]) =>
      bound("maximum", name, amount, isClaim ? "request" : "limit", 1),
    ),
    ...(isClaim ? [] : Object.entries(maxLimitRequestRatio).flatMap(ratio)),
  ];
}

/** The sets of requests and limits in the object that a range's item of this type judges. */
function subjectsOf({ resource, object }: Admission, type: string): readonly ResourceRequirements[] {
  if (resource.id !== pods.id)
    return type === "PersistentVolumeClaim" ? [(object as PersistentVolumeClaim).spec.resources] : [];
  const { spec } = object as Pod;
  if (type === "Pod") return [{ requests: podResources(spec, "requests"), limits: podResources(spec, "limits") }];
  return type === "Container"
    ? [...spec.containers, ...(spec.initContainers ?? [])].map(({ resources }) => resources)
    : [];
}

/** Fills in a pod's missing resources from the namespace's LimitRanges, and holds pods and claims to them. */
export const limitRanger: AdmissionPlugin = {
  concerns: ({ id }, subresource) =>
    (id === pods.id || id === persistentVolumeClaims.id) && (!subresource || subresource === "resize"),
  mutate(admission, { storage }) {
    if (!isCreationOf(pods, admission)) return undefined;
    const pod = [...storage.list(limitRanges, admission.namespace)].reduce(withDefaultResources, admission.object);
    return pod === admission.object ? undefined : pod;
  },
  validate(admission, { storage }) {
    const { resource, subresource, object, previous } = admission;
    const isPodSizing = resource.id === pods.id && (previous ? subresource === "resize" : !subresource);
    const isClaimSizing = resource.id === persistentVolumeClaims.id && !subresource;
    if (!object || isDeleting(object) || !(isPodSizing || isClaimSizing)) return;
    for (const range of storage.list(limitRanges, admission.namespace)) {
      const faults = range.spec.limits?.flatMap((item) =>
        subjectsOf(admission, item.type).flatMap((each) => faultsOf(item, each)),
      );
      if (faults?.length) throw refusal(admission, joinFaults(faults));
    }
  },
};
