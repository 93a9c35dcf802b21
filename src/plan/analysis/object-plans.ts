// Puts what the sandbox did into a plan for each object: those of the change, and those that it harms.

import { configMaps, secrets, services } from "../../model/generated/resources.ts";
import type { Service } from "../../model/generated/types.ts";
import { isPodActive } from "../../model/kinds/pods.ts";
import { type KubeObject, type ObjectName, revisionOf } from "../../model/meta/object.ts";
import type { Path } from "../../model/schema/decode-error.ts";
import type { TypeMeta } from "../../workloads/group-kind.ts";
import { podsOf, topLevelWorkloads, type Workload, workloadResourceOf } from "../../workloads/workload.ts";
import type { Attempt } from "../apply/apply-result.ts";
import type { Redactor } from "../diff/redactor.ts";
import { configFindings } from "../findings/config.ts";
import type { Place } from "../findings/finding.ts";
import { refusalFindings } from "../findings/refusals.ts";
import { rolloutFindings } from "../findings/rollouts.ts";
import { podsBehind, serviceFindings } from "../findings/services.ts";
import { overlapFindings, replicaFindings } from "../findings/specs.ts";
import { objectIdOf } from "../object-id.ts";
import type { Finding, ObjectPlan } from "../report/report.ts";
import { type Passage, podWritesByWorkload, rolloutOf } from "../rollout.ts";
import type { TimedWrite } from "../sandbox/sandbox.ts";
import type { State } from "../sandbox/state.ts";

export interface Run {
  readonly before: State;
  readonly after: State;
  readonly writes: readonly TimedWrite[];
  readonly attempts: readonly Attempt[];
  readonly redactor: Redactor;
}

const attemptId = ({ item, stored }: Attempt) => objectIdOf(item.manifest.object, stored?.metadata ?? item);

const isOfWorkload = ({ item }: Attempt) => workloadResourceOf(item.manifest.object) !== undefined;

class Explainer {
  readonly #run: Run;
  readonly #podWrites: Map<string, TimedWrite[]>;
  readonly #workloads: readonly Workload[];
  readonly #configs: readonly Attempt[];
  /** By the uid of each pod that was there before: the object of the change that runs it. */
  readonly #ownersOfPods = new Map<string, Attempt>();
  readonly #podsWithDowntime = new Set<string>();

  constructor(run: Run) {
    this.#run = run;
    this.#podWrites = podWritesByWorkload(run.before, run.writes);
    this.#workloads = topLevelWorkloads(run.after);
    this.#configs = run.attempts.filter(
      ({ item, action }) => [configMaps, secrets].some(({ id }) => id === item.resource?.id) && action !== "unchanged",
    );
  }

  objects(): ObjectPlan[] {
    const { attempts, before, after } = this.#run;
    const listed = new Set(attempts.map(attemptId));
    const isUnlisted = (object: KubeObject) => !listed.has(objectIdOf(object, object.metadata));
    // Workloads go first, because a Service's findings depend on theirs.
    const ofWorkloads = new Map(attempts.filter(isOfWorkload).map((each) => [each, this.#workloadPlan(each)]));
    const bystanders = topLevelWorkloads(before)
      .filter(isUnlisted)
      .flatMap((workload) => this.#bystanderPlan(workload));
    return [
      ...attempts.map((attempt) => ofWorkloads.get(attempt) ?? this.#otherPlan(attempt)),
      ...bystanders,
      ...after
        .all(services)
        .filter(isUnlisted)
        .flatMap((service) => {
          const findings = this.#serviceFindings(service, undefined);
          return findings.length > 0 ? { ...untouched(service), findings } : [];
        }),
    ];
  }

  #basicPlan(attempt: Attempt, podCount = 0): ObjectPlan {
    const { item, action, differences, stored, warnings = [] } = attempt;
    const { redactor } = this.#run;
    return {
      kind: item.kind,
      namespace: item.namespace ?? "",
      name: stored?.metadata.name ?? item.name,
      action,
      changes: differences.map((difference) => redactor.format(item.manifest.object, difference)),
      findings: action === "delete" ? [] : refusalFindings(attempt, { redactor, podCount }),
      warnings: warnings.map((warning) => redactor.scrub(warning)),
    };
  }

  #otherPlan(attempt: Attempt): ObjectPlan {
    const plan = this.#basicPlan(attempt);
    const service = attempt.item.resource?.id === services.id && this.#run.after.get(services, attempt.item);
    return service ? { ...plan, findings: [...plan.findings, ...this.#serviceFindings(service, attempt)] } : plan;
  }

  #passageOf(type: TypeMeta, name: ObjectName, after = this.#run.after): Passage {
    const { before } = this.#run;
    const resource = workloadResourceOf(type);
    const [old, current] = [before, after].map((state) => resource && state.get(resource, name));
    const writes = (this.#podWrites.get(objectIdOf(type, name)) ?? []).filter(
      ({ object }) => revisionOf(object) <= after.snapshot.revision,
    );
    return { old, current, before, after, writes };
  }

  #workloadPlan(attempt: Attempt): ObjectPlan {
    const { item, action, stored, ended } = attempt;
    const passage = this.#passageOf(item.manifest.object, stored?.metadata ?? item, ended);
    const { old, current, before, after } = passage;
    const oldPods = (old ? podsOf(old, before) : []).filter(isPodActive);
    for (const { metadata } of oldPods) this.#ownersOfPods.set(metadata.uid, attempt);
    const plan = this.#basicPlan(attempt, oldPods.length);
    const differences = action === "rejected" ? [] : attempt.differences;
    const rollout = rolloutOf(passage, differences);
    const at = (path: Path): Place => ({ manifest: item.manifest, path });
    const findings = [
      ...plan.findings,
      ...rolloutFindings(passage, rollout, differences, at),
      ...configFindings(passage, this.#configs, at),
      ...(current && stored
        ? [...replicaFindings(attempt, after), ...overlapFindings(attempt, current, this.#workloads)]
        : []),
    ];
    if (findings.some(({ code }) => code === "downtime"))
      for (const { metadata } of oldPods) this.#podsWithDowntime.add(metadata.uid);
    return { ...plan, rollout, findings };
  }

  /** A workload that the change does not name is listed if it loses pods or gets a finding. */
  #bystanderPlan(workload: Workload): ObjectPlan[] {
    const passage = this.#passageOf(workload, workload.metadata);
    const findings = configFindings(passage, this.#configs, (_, fallback) => fallback);
    if (passage.writes.length + findings.length === 0) return [];
    const rollout = rolloutOf(passage, []);
    const culprit = this.#culpritIn(workload.metadata.namespace);
    if (culprit && rollout.podsCreated + rollout.podsDeleted > 0)
      findings.push(...rolloutFindings(passage, rollout, [], () => culprit));
    else if (findings.length === 0) return [];
    return [{ ...untouched(workload), action: passage.current ? "unchanged" : "delete", rollout, findings }];
  }

  /** The likeliest object of the change, for a finding about one that has no manifest. */
  #culpritIn(namespace: string | undefined): Place | undefined {
    const changed = this.#run.attempts.filter(({ action }) => action !== "unchanged" && action !== "rejected");
    const near = changed.filter(({ item }) => item.namespace === namespace);
    const culprit = near.find(isOfWorkload) ?? changed.find(isOfWorkload) ?? near[0] ?? changed[0];
    return culprit && { manifest: culprit.item.manifest, path: [] };
  }

  #serviceFindings(service: Service, attempt: Attempt | undefined): Finding[] {
    const { before, after, writes } = this.#run;
    const uids = podsBehind(service, before).map(({ metadata }) => metadata.uid);
    const backend = uids.map((uid) => this.#ownersOfPods.get(uid)).find(Boolean);
    const fallback = backend
      ? { manifest: backend.item.manifest, path: [] }
      : this.#culpritIn(service.metadata.namespace);
    const at = attempt
      ? (field: string) => ({ manifest: attempt.item.manifest, path: ["spec", field] })
      : fallback && (() => fallback);
    const isExplained = uids.some((uid) => this.#podsWithDowntime.has(uid));
    return at ? serviceFindings(service, { before, after, writes, isExplained }, at) : [];
  }
}

function untouched({ kind, metadata: { name, namespace = "" } }: KubeObject): ObjectPlan {
  return { kind, namespace, name, action: "unchanged", changes: [], findings: [], warnings: [] };
}

export const explain = (run: Run): ObjectPlan[] => new Explainer(run).objects();
