// Findings about Services that lose their endpoints, read from their EndpointSlices.
import { endpointSlices, pods, services } from "../../model/generated/resources.ts";
import type { EndpointSlice, Pod, Service } from "../../model/generated/types.ts";
import { isPodActive, isPodReady } from "../../model/kinds/pods.ts";
import { formatSelector } from "../../model/meta/label-selector.ts";
import { keyOf } from "../../model/meta/object.ts";
import { deepEqual } from "../../model/values/json.ts";
import type { WriteOrigins } from "../analysis/write-origins.ts";
import type { SandboxApplyResult } from "../apply/apply-result.ts";
import { groupedBy } from "../grouping.ts";
import type { PlanFinding } from "../report/report.ts";
import { listed } from "../report/wording.ts";
import type { SandboxWrite } from "../sandbox/recording.ts";
import type { SandboxState } from "../sandbox/state.ts";
import { describeOrigin, locateOrigin } from "./blame.ts";
import { finding } from "./finding.ts";

const SERVICE_LABEL = "kubernetes.io/service-name";

const slicesOf = ({ metadata: { name, namespace } }: Service, state: SandboxState) =>
  state.select(endpointSlices, namespace, { matchLabels: { [SERVICE_LABEL]: name } });

/** The writes to EndpointSlices, by the key of their Service. */
export function sliceWritesByService(writes: readonly SandboxWrite[]): Map<string, SandboxWrite[]> {
  return groupedBy(
    writes.filter(({ resource }) => resource === endpointSlices.id),
    ({ object: { metadata } }) =>
      keyOf({ namespace: metadata.namespace, name: metadata.labels?.[SERVICE_LABEL] ?? "" }),
  );
}

/** Whether a Service has a ready endpoint with a port. A slice has no port if its pods lack the named `targetPort`. */
function isReachable({ spec }: Service, slices: Iterable<EndpointSlice>): boolean {
  return [...slices].some(
    ({ endpoints, ports }) =>
      (ports?.length || !spec.ports) && endpoints?.some(({ conditions }) => conditions.ready !== false),
  );
}

export function selectedPodsOf({ metadata, spec }: Service, state: SandboxState): Pod[] {
  return spec.selector
    ? state.select(pods, metadata.namespace, { matchLabels: spec.selector }).filter(isPodActive)
    : [];
}

/** A time in which a Service has no endpoints. */
interface Outage {
  /** The write to an EndpointSlice that left the Service without endpoints. */
  readonly start: SandboxWrite;
  durationMs: number;
}

function outagesOf(service: Service, before: SandboxState, writes: readonly SandboxWrite[]): Outage[] {
  const slices = new Map(slicesOf(service, before).map((slice) => [slice.metadata.name, slice]));
  const outages: Outage[] = [];
  let current: Outage | undefined;
  for (const write of writes) {
    const { object, deleted, atMs } = write;
    if (deleted) slices.delete(object.metadata.name);
    else slices.set(object.metadata.name, object as EndpointSlice);
    if (current) current.durationMs = atMs - current.start.atMs;
    if (isReachable(service, slices.values())) current = undefined;
    else if (!current) {
      current = { start: write, durationMs: 0 };
      outages.push(current);
    }
  }
  return outages;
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
  /** The writes to the Service's EndpointSlices. */
  readonly writes: readonly SandboxWrite[];
  readonly origins: WriteOrigins;
  /** The result of applying the Service's manifest. Undefined if the change has no manifest for it. */
  readonly result: SandboxApplyResult | undefined;
  /** Whether a workload's `downtime` finding already covers the interruption. */
  readonly isExplained: boolean;
}

/** The finding for an outage, at the part of the change that began it. There is none if the change did not begin it. */
function outageFindings(
  { result, origins }: ServiceChange,
  outage: Outage | undefined,
  { code, field, message, remedy }: Pick<PlanFinding, "code" | "field" | "message" | "remedy">,
): PlanFinding[] {
  // The trigger comes first, because a Service may be changed harmlessly while something else takes its pods away.
  const origin = (outage && (origins.ofTrigger(outage.start.cause) ?? origins.ofWrite(outage.start))) ?? result;
  if (!origin) return [];
  if (origin === result)
    return [finding(code, { manifest: origin.desired.manifest, path: ["spec", field] }, message, remedy)];
  const location = locateOrigin(origin, field === "ports" ? ["ports"] : ["labels", "replicas"]);
  const blame = describeOrigin(origin, location.path);
  return [finding(code, location, `${message} The cause is ${blame}.`, remedy)];
}

export function serviceFindings(service: Service, change: ServiceChange): PlanFinding[] {
  const { before, after, writes, isExplained } = change;
  const old = before.get(services, service.metadata);
  if (!old || !service.spec.selector || service.spec.type === "ExternalName") return [];
  if (!isReachable(old, slicesOf(old, before))) return [];
  const outages = outagesOf(service, before, writes);
  if (!isReachable(service, slicesOf(service, after))) {
    const { field, why, remedy } = unreachableCauseOf(old, service, after);
    const message = `The Service loses all its endpoints: ${why}.`;
    return outageFindings(change, outages.at(-1), { code: "service-unreachable", field, message, remedy });
  }
  const [longest] = outages.toSorted((a, b) => b.durationMs - a.durationMs);
  const seconds = Math.round((longest?.durationMs ?? 0) / 1000);
  if (isExplained || seconds === 0) return [];
  return outageFindings(change, longest, {
    code: "service-interrupted",
    field: "selector",
    message: `The Service has no endpoints for ${seconds}s or more.`,
    remedy: "Bring up the new pods first, and move the Service or remove the old ones in a later change.",
  });
}
