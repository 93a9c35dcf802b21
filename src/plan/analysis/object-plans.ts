// Turns the simulation into one ObjectPlan for each object in the change, and for each other object that it harms.

import { configMaps, secrets, services } from "../../model/generated/resources.ts";
import type { Service } from "../../model/generated/types.ts";
import { isPodActive } from "../../model/kinds/pods.ts";
import { type KubeObject, type ObjectName, revisionOf } from "../../model/meta/object.ts";
import type { Path } from "../../model/schema/decode-error.ts";
import type { TypeMeta } from "../../workloads/group-kind.ts";
import { podsOf, topLevelWorkloads, type Workload, workloadResourceOf } from "../../workloads/workload.ts";
import type { SandboxApplyResult } from "../apply/apply-result.ts";
import type { Redactor } from "../diff/redactor.ts";
import { configFindings } from "../findings/config.ts";
import type { ManifestLocation } from "../findings/finding.ts";
import { refusalFindings } from "../findings/refusals.ts";
import { rolloutFindings } from "../findings/rollouts.ts";
import { selectedPodsOf, serviceFindings } from "../findings/services.ts";
import { overlapFindings, replicaFindings } from "../findings/specs.ts";
import { objectIdOf } from "../object-id.ts";
import type { ObjectPlan, PlanFinding } from "../report/report.ts";
import { podWritesByWorkload, rolloutOf, type WorkloadChange } from "../rollout.ts";
import type { TimedWrite } from "../sandbox/sandbox.ts";
import type { SandboxState } from "../sandbox/state.ts";

export interface SimulationResult {
  readonly before: SandboxState;
  readonly after: SandboxState;
  readonly writes: readonly TimedWrite[];
  readonly results: readonly SandboxApplyResult[];
  readonly redactor: Redactor;
}

const resultIdOf = ({ desired, stored }: SandboxApplyResult) =>
  objectIdOf(desired.manifest.object, stored?.metadata ?? desired);

const isOfWorkload = ({ desired }: SandboxApplyResult) => workloadResourceOf(desired.manifest.object) !== undefined;

class ObjectPlanner {
  readonly #simulation: SimulationResult;
  readonly #podWrites: Map<string, TimedWrite[]>;
  readonly #workloads: readonly Workload[];
  readonly #configs: readonly SandboxApplyResult[];
  /** Maps the uid of each pod from before the change to the apply result of its workload. */
  readonly #ownersOfPods = new Map<string, SandboxApplyResult>();
  readonly #podsWithDowntime = new Set<string>();

  constructor(simulation: SimulationResult) {
    this.#simulation = simulation;
    this.#podWrites = podWritesByWorkload(simulation.before, simulation.writes);
    this.#workloads = topLevelWorkloads(simulation.after);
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
      namespace: desired.namespace ?? "",
      name: stored?.metadata.name ?? desired.name,
      action,
      changes: differences.map((difference) => redactor.format(desired.manifest.object, difference)),
      findings: action === "delete" ? [] : refusalFindings(result, { redactor, podCount }),
      warnings: warnings.map((warning) => redactor.scrub(warning)),
    };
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

  #workloadPlan(result: SandboxApplyResult): ObjectPlan {
    const { desired, action, stored, stateAfterHook } = result;
    const change = this.#changeOf(desired.manifest.object, stored?.metadata ?? desired, stateAfterHook);
    const { old, current, before, after } = change;
    const oldPods = (old ? podsOf(old, before) : []).filter(isPodActive);
    for (const { metadata } of oldPods) this.#ownersOfPods.set(metadata.uid, result);
    const plan = this.#basicPlan(result, oldPods.length);
    const differences = action === "rejected" ? [] : result.differences;
    const rollout = rolloutOf(change, differences);
    const at = (path: Path): ManifestLocation => ({ manifest: desired.manifest, path });
    const findings = [
      ...plan.findings,
      ...rolloutFindings(change, rollout, differences, at),
      ...configFindings(change, this.#configs, at),
      ...(current && stored
        ? [...replicaFindings(result, after), ...overlapFindings(result, current, this.#workloads)]
        : []),
    ];
    if (findings.some(({ code }) => code === "downtime"))
      for (const { metadata } of oldPods) this.#podsWithDowntime.add(metadata.uid);
    return { ...plan, rollout, findings };
  }

  /** A workload outside the change is reported only if its pods come or go, or if it has a finding. */
  #unlistedWorkloadPlan(workload: Workload): ObjectPlan[] {
    const change = this.#changeOf(workload, workload.metadata);
    const findings = configFindings(change, this.#configs, (_, fallback) => fallback);
    if (change.writes.length + findings.length === 0) return [];
    const rollout = rolloutOf(change, []);
    const cause = this.#likelyCauseIn(workload.metadata.namespace);
    if (cause && rollout.podsCreated + rollout.podsDeleted > 0)
      findings.push(...rolloutFindings(change, rollout, [], () => cause));
    else if (findings.length === 0) return [];
    return [{ ...unchangedPlanOf(workload), action: change.current ? "unchanged" : "delete", rollout, findings }];
  }

  /** Guesses which manifest of the change caused a finding about an object that has no manifest in it. */
  #likelyCauseIn(namespace: string | undefined): ManifestLocation | undefined {
    const changed = this.#simulation.results.filter(({ action }) => action !== "unchanged" && action !== "rejected");
    const inNamespace = changed.filter(({ desired }) => desired.namespace === namespace);
    const cause = inNamespace.find(isOfWorkload) ?? changed.find(isOfWorkload) ?? inNamespace[0] ?? changed[0];
    return cause && { manifest: cause.desired.manifest, path: [] };
  }

  #serviceFindings(service: Service, result: SandboxApplyResult | undefined): PlanFinding[] {
    const { before, after, writes } = this.#simulation;
    const uids = selectedPodsOf(service, before).map(({ metadata }) => metadata.uid);
    const backend = uids.map((uid) => this.#ownersOfPods.get(uid)).find(Boolean);
    const fallback = backend
      ? { manifest: backend.desired.manifest, path: [] }
      : this.#likelyCauseIn(service.metadata.namespace);
    const at = result
      ? (field: string) => ({ manifest: result.desired.manifest, path: ["spec", field] })
      : fallback && (() => fallback);
    const isExplained = uids.some((uid) => this.#podsWithDowntime.has(uid));
    return at ? serviceFindings(service, { before, after, writes, isExplained }, at) : [];
  }
}

function unchangedPlanOf({ kind, metadata: { name, namespace = "" } }: KubeObject): ObjectPlan {
  return { kind, namespace, name, action: "unchanged", changes: [], findings: [], warnings: [] };
}

export const objectPlansOf = (simulation: SimulationResult): ObjectPlan[] => new ObjectPlanner(simulation).objects();
