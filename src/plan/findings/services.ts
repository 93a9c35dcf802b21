// Findings about Services that lose their endpoints, read from their EndpointSlices.
import { endpointSlices, pods, services } from "../../model/generated/resources.ts";
import type { EndpointSlice, Pod, Service } from "../../model/generated/types.ts";
import { isPodActive, isPodReady } from "../../model/kinds/pods.ts";
import { formatSelector, hasLabels } from "../../model/meta/label-selector.ts";
import { deepEqual } from "../../model/values/json.ts";
import type { PlanFinding } from "../report/report.ts";
import { listed } from "../report/wording.ts";
import type { TimedWrite } from "../sandbox/sandbox.ts";
import type { SandboxState } from "../sandbox/state.ts";
import { finding, type ManifestLocation } from "./finding.ts";

const isSliceOf = ({ metadata: { name, namespace } }: Service, { metadata }: EndpointSlice) =>
  metadata.namespace === namespace && metadata.labels?.["kubernetes.io/service-name"] === name;

const slicesOf = (service: Service, state: SandboxState) =>
  state.inNamespace(endpointSlices, service.metadata.namespace).filter((slice) => isSliceOf(service, slice));

/** Whether a Service has a ready endpoint with a port. A slice has no port if its pods lack the named `targetPort`. */
function isReachable({ spec }: Service, slices: Iterable<EndpointSlice>): boolean {
  return [...slices].some(
    ({ endpoints, ports }) =>
      (ports?.length || !spec.ports) && endpoints?.some(({ conditions }) => conditions.ready !== false),
  );
}

export function selectedPodsOf({ metadata, spec }: Service, state: SandboxState): Pod[] {
  const candidates = spec.selector ? state.inNamespace(pods, metadata.namespace) : [];
  return candidates.filter((pod) => isPodActive(pod) && hasLabels(pod.metadata.labels, spec.selector));
}

function longestGapMs(service: Service, before: SandboxState, writes: readonly TimedWrite[]): number {
  const slices = new Map(slicesOf(service, before).map((slice) => [slice.metadata.name, slice]));
  let longestMs = 0;
  let sinceMs: number | undefined;
  for (const { resource, object, deleted, atMs } of writes) {
    if (resource !== endpointSlices.id || !isSliceOf(service, object as EndpointSlice)) continue;
    if (deleted) slices.delete(object.metadata.name);
    else slices.set(object.metadata.name, object as EndpointSlice);
    longestMs = Math.max(longestMs, atMs - (sinceMs ?? atMs));
    sinceMs = isReachable(service, slices.values()) ? undefined : (sinceMs ?? atMs);
  }
  return longestMs;
}

function unreachableCauseOf(old: Service, service: Service, after: SandboxState) {
  const selected = selectedPodsOf(service, after);
  const selector = formatSelector({ matchLabels: service.spec.selector });
  if (selected.length === 0) {
    const remedy = deepEqual(old.spec.selector, service.spec.selector)
      ? "Keep pods with these labels running, or change the selector with them."
      : "Make the selector match the labels of the pod template.";
    return { field: "selector", why: `no pod matches its selector ${selector}`, remedy };
  }
  if (!selected.some(isPodReady))
    return { field: "selector", why: `no pod that matches ${selector} becomes ready`, remedy: "Mend their rollout." };
  const names = listed((service.spec.ports ?? []).map(({ targetPort }) => String(targetPort)));
  return {
    field: "ports",
    why: `its pods have no port named ${names}`,
    remedy: "Give the container's port that name.",
  };
}

export interface ServiceChange {
  readonly before: SandboxState;
  readonly after: SandboxState;
  readonly writes: readonly TimedWrite[];
  /** Whether a workload's `downtime` finding already covers the interruption. */
  readonly isExplained: boolean;
}

export function serviceFindings(
  service: Service,
  change: ServiceChange,
  at: (field: string) => ManifestLocation,
): PlanFinding[] {
  const { before, after, writes, isExplained } = change;
  const old = before.get(services, service.metadata);
  if (!old || !service.spec.selector || service.spec.type === "ExternalName") return [];
  if (!isReachable(old, slicesOf(old, before))) return [];
  if (!isReachable(service, slicesOf(service, after))) {
    const { field, why, remedy } = unreachableCauseOf(old, service, after);
    return [finding("service-unreachable", at(field), `The Service loses all its endpoints: ${why}.`, remedy)];
  }
  const seconds = isExplained ? 0 : Math.round(longestGapMs(service, before, writes) / 1000);
  if (seconds === 0) return [];
  const remedy = "Bring up the new pods first, and move the Service or remove the old ones in a later change.";
  return [
    finding("service-interrupted", at("selector"), `The Service has no endpoints for ${seconds}s or more.`, remedy),
  ];
}
