// Turns the simulation into one ObjectPlan for each object in the change, and for each other object that it harms.

import { configMaps, persistentVolumeClaims, secrets, services } from "../../model/generated/resources.ts";
import type { Service } from "../../model/generated/types.ts";
import { isPodActive } from "../../model/kinds/pods.ts";
import { type KubeObject, keyOf, type ObjectName, revisionOf } from "../../model/meta/object.ts";
import { formatPath } from "../../model/schema/decode-error.ts";
import { distinguishingGroupOf, isOfResource, type TypeMeta } from "../../workloads/group-kind.ts";
import { podsOf, topLevelWorkloads, type Workload, workloadResourceOf } from "../../workloads/workload.ts";
import { resultIdOf, type SandboxApplyResult } from "../apply/apply-result.ts";
import { isHook } from "../deployers/hooks.ts";
import type { RootManifest } from "../deployers/root.ts";
import { nameOf, namespaceOf } from "../deployers/root.ts";
import { withAnnotatedAcceptance } from "../findings/accepted.ts";
import { describeOrigin, pathsThatAffectPods } from "../findings/blame.ts";
import { configFindings } from "../findings/config.ts";
import { comparedWithStart } from "../findings/existing.ts";
import { rolloutFindings } from "../findings/rollouts.ts";
import { selectedPodsOf, serviceFindings, sliceWritesByService } from "../findings/services.ts";
import { autoscalerFindings, type Overlaps, overlapFindings, overlapsIn, resetFindings } from "../findings/specs.ts";
import { groupedBy } from "../grouping.ts";
import { objectIdOf } from "../object-id.ts";
import type { Subject } from "../outages/outage.ts";
import { isGone } from "../outages/outage.ts";
import { outagesOf } from "../outages/outages.ts";
import type { ObjectPlan, PlanFinding } from "../report/report.ts";
import { podWritesByWorkload, rolloutOf, type WorkloadChange } from "../rollout.ts";
import type { SandboxWrite } from "../sandbox/recording.ts";
import { ManifestFindings } from "./manifest-findings.ts";
import type { SimulationResult } from "./simulation-result.ts";
import { WriteOrigins } from "./write-origins.ts";

const isOfWorkload = ({ desired }: SandboxApplyResult) => workloadResourceOf(desired.manifest.object) !== undefined;

class ObjectPlanner {
  readonly #simulation: SimulationResult;
  readonly #podWrites: Map<string, SandboxWrite[]>;
  readonly #sliceWrites: Map<string, SandboxWrite[]>;
  readonly #overlaps: Record<"before" | "after", Overlaps>;
  readonly #configs: readonly SandboxApplyResult[];
  readonly #origins: WriteOrigins;
  readonly #manifestFindings: ManifestFindings;
  readonly #podsWithDowntime = new Set<string>();

  constructor(simulation: SimulationResult) {
    this.#simulation = simulation;
    this.#podWrites = podWritesByWorkload(simulation.before, simulation.writes);
    this.#origins = new WriteOrigins(simulation.writes, simulation.results);
    this.#sliceWrites = sliceWritesByService(simulation.writes);
    this.#overlaps = { before: overlapsIn(simulation.before), after: overlapsIn(simulation.after) };
    this.#manifestFindings = new ManifestFindings(simulation);
    this.#configs = simulation.results.filter(
      ({ desired, action }) =>
        [configMaps, secrets].some(({ id }) => id === desired.resource?.id) && action !== "unchanged",
    );
  }

  objects(): ObjectPlan[] {
    const { results, before, after } = this.#simulation;
    const listed = new Set(results.map(resultIdOf));
    const isUnlisted = (object: KubeObject) => !listed.has(objectIdOf(object, object.metadata));
    // Workloads go first, because a Service's findings depend on theirs.
    const ofWorkloads = new Map(results.filter(isOfWorkload).map((each) => [each, this.#workloadPlan(each)]));
    const unlistedWorkloads = topLevelWorkloads(before)
      .filter(isUnlisted)
      .flatMap((workload) => this.#unlistedWorkloadPlan(workload));
    return [
      ...results.map((result) => ofWorkloads.get(result) ?? this.#otherPlan(result)),
      ...unlistedWorkloads,
      ...after
        .all(services)
        .filter(isUnlisted)
        .flatMap((service) => {
          const findings = this.#serviceFindings(service, undefined);
          return findings.length > 0 ? { ...unchangedPlanOf(service), findings } : [];
        }),
    ];
  }

  #basicPlan(result: SandboxApplyResult, podCount = 0): ObjectPlan {
    const { desired, action, differences, stored, warnings = [] } = result;
    const { redactor } = this.#simulation;
    return {
      kind: desired.kind,
      group: distinguishingGroupOf(desired.manifest.object),
      namespace: desired.namespace ?? "",
      name: stored?.metadata.name ?? desired.name,
      file: desired.manifest.file,
      action: this.#isSweptAway(result) ? "delete" : action,
      changes: differences.map((difference) => redactor.format(desired.manifest.object, difference)),
      findings: action === "delete" ? [] : this.#manifestFindings.of(result, podCount),
      warnings: warnings.map((warning) => redactor.scrub(warning)),
    };
  }

  /** Whether the object is applied, and then goes with its namespace or its definition. */
  #isSweptAway({ desired: { manifest, resource }, stored }: SandboxApplyResult): boolean {
    if (!resource || !stored || isHook(manifest)) return false;
    return isGone(this.#simulation.after.get(resource, stored.metadata));
  }

  #otherPlan(result: SandboxApplyResult): ObjectPlan {
    const plan = this.#basicPlan(result);
    const service = result.desired.resource?.id === services.id && this.#simulation.after.get(services, result.desired);
    return service ? { ...plan, findings: [...plan.findings, ...this.#serviceFindings(service, result)] } : plan;
  }

  #changeOf(type: TypeMeta, name: ObjectName, after = this.#simulation.after): WorkloadChange {
    const { before } = this.#simulation;
    const resource = workloadResourceOf(type);
    const [old, current] = [before, after].map((state) => resource && state.get(resource, name));
    const writes = (this.#podWrites.get(objectIdOf(type, name)) ?? []).filter(
      ({ object }) => revisionOf(object) <= after.snapshot.revision,
    );
    return { old, current, before, after, writes };
  }

  /** The workload's rollout and the findings about it. `result` is undefined if the change has no manifest for it. */
  #rolloutPlan(change: WorkloadChange, result: SandboxApplyResult | undefined) {
    const { old, current: workload, before } = change;
    const origins = this.#origins;
    const podChanges = change.writes.filter(({ intent }) => intent === "create" || intent === "delete");
    const podOrigins = new Set(podChanges.flatMap((write) => origins.ofWrite(write) ?? []));
    const otherOrigins = [...podOrigins].filter((origin) => origin !== result);
    // A rollout that is paused or refused writes no pod, and is still the work of the workload's own fields.
    const isOwnDoing = result?.action === "update" && (podOrigins.has(result) || podOrigins.size === 0);
    const rollout = rolloutOf(change, [
      ...(isOwnDoing ? pathsThatAffectPods(result.differences).map(formatPath) : []),
      ...otherOrigins.map((origin) => describeOrigin(origin)),
    ]);
    const { recording } = this.#simulation;
    const findings =
      workload && (result || otherOrigins.length > 0)
        ? rolloutFindings({ change, workload, rollout, result, otherOrigins, origins, recording })
        : [];
    if (old && findings.some(({ code }) => code === "downtime"))
      for (const { metadata } of podsOf(old, before)) this.#podsWithDowntime.add(metadata.uid);
    return { rollout, findings };
  }

  #workloadPlan(result: SandboxApplyResult): ObjectPlan {
    const { desired, stored, stateAfterHook } = result;
    const change = this.#changeOf(desired.manifest.object, stored?.metadata ?? desired, stateAfterHook);
    const { old, before } = change;
    const plan = this.#basicPlan(result, (old ? podsOf(old, before) : []).filter(isPodActive).length);
    const { rollout, findings: ofRollout } = this.#rolloutPlan(change, result);
    const findings = [
      ...plan.findings,
      ...ofRollout,
      ...configFindings(change, this.#configs, (path) => ({ manifest: desired.manifest, path })),
      ...(stored ? this.#specFindings(result, change) : []),
    ];
    return { ...plan, rollout, findings };
  }

  #specFindings(result: SandboxApplyResult, { old, current, before, after }: WorkloadChange): PlanFinding[] {
    if (!current) return [];
    const { manifest } = result.desired;
    const previous = this.#manifestFindings.previousOf(result);
    const found = [
      ...autoscalerFindings(manifest, current, after),
      ...overlapFindings(manifest, current, this.#overlaps.after),
    ];
    const atStart = () => [
      ...(old && previous ? autoscalerFindings({ ...manifest, ...previous }, old, before) : []),
      ...(old ? overlapFindings(manifest, old, this.#overlaps.before) : []),
    ];
    return [...resetFindings(result), ...comparedWithStart(found, atStart)];
  }

  /** A workload outside the change is reported only if the change makes its pods come or go, or if it has a finding. */
  #unlistedWorkloadPlan(workload: Workload): ObjectPlan[] {
    const change = this.#changeOf(workload, workload.metadata);
    const ofConfigs = configFindings(change, this.#configs, (_, fallback) => fallback);
    if (change.writes.length + ofConfigs.length === 0) return [];
    const { rollout, findings: ofRollout } = this.#rolloutPlan(change, undefined);
    const findings = [...ofConfigs, ...ofRollout];
    if (rollout.causes.length + findings.length === 0) return [];
    return [{ ...unchangedPlanOf(workload), action: change.current ? "unchanged" : "delete", rollout, findings }];
  }

  #serviceFindings(service: Service, result: SandboxApplyResult | undefined): PlanFinding[] {
    const { before, after } = this.#simulation;
    const writes = this.#sliceWrites.get(keyOf(service.metadata)) ?? [];
    const isExplained = selectedPodsOf(service, before).some(({ metadata }) =>
      this.#podsWithDowntime.has(metadata.uid),
    );
    return serviceFindings(service, { before, after, writes, origins: this.#origins, result, isExplained });
  }
}

function unchangedPlanOf(subject: Subject): ObjectPlan {
  const {
    kind = "",
    metadata: { name, namespace = "" },
  } = subject;
  return {
    kind,
    group: distinguishingGroupOf(subject),
    namespace,
    name,
    action: "unchanged",
    changes: [],
    findings: [],
    warnings: [],
  };
}

/** The plan of a manifest that the change does not reach. */
export function unchangedManifestPlanOf(manifest: RootManifest): ObjectPlan {
  const { object, file } = manifest;
  const identity = { kind: object.kind, group: distinguishingGroupOf(object), name: nameOf(manifest) };
  const nothing = { changes: [], findings: [], warnings: [] };
  return { ...identity, namespace: namespaceOf(manifest) ?? "", file, action: "unchanged", ...nothing };
}

const planKeyOf = ({ kind, group, namespace, name }: ObjectPlan) => [kind, group, namespace, name].join("/");

/** Adds each outage to the plan of its object, which may be one that the manifests do not name. */
function withOutages(plans: readonly ObjectPlan[], simulation: SimulationResult): ObjectPlan[] {
  const outages = groupedBy(outagesOf(simulation), ({ subject }) => planKeyOf(unchangedPlanOf(subject)));
  const listed = new Set(plans.map(planKeyOf));
  const unlisted = [...outages].flatMap(([key, [outage]]): ObjectPlan[] =>
    outage && !listed.has(key)
      ? [
          {
            ...unchangedPlanOf(outage.subject),
            action: isOfResource(outage.subject, persistentVolumeClaims) ? "delete" : "unchanged",
          },
        ]
      : [],
  );
  return [...plans, ...unlisted].map((plan) => {
    const added = outages.get(planKeyOf(plan))?.map(({ finding }) => finding) ?? [];
    return { ...plan, findings: [...plan.findings, ...added] };
  });
}

export function objectPlansOf(simulation: SimulationResult): ObjectPlan[] {
  // The plans of the results come first, in their order.
  return withOutages(new ObjectPlanner(simulation).objects(), simulation).map((plan, index) => {
    const manifest = simulation.results[index]?.desired.manifest;
    return { ...plan, findings: plan.findings.map((finding) => withAnnotatedAcceptance(finding, manifest)) };
  });
}
