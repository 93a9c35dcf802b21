// What the checks in this folder share. Each finds a harm that a completed rollout does not show.

import type { PodSpec } from "../../model/generated/types.ts";
import type { KubeObject, ObjectName } from "../../model/meta/object.ts";
import { isDeleting } from "../../model/meta/object.ts";
import type { Resource } from "../../model/meta/resource.ts";
import type { Path } from "../../model/schema/decode-error.ts";
import { isOfResource, type TypeMeta } from "../../workloads/group-kind.ts";
import type { Workload } from "../../workloads/workload.ts";
import { templateOf, workloadResourceOf } from "../../workloads/workload.ts";
import type { SimulationResult } from "../analysis/simulation-result.ts";
import { resultIdOf, type SandboxApplyResult } from "../apply/apply-result.ts";
import { describeOrigin, locateOrigin } from "../findings/blame.ts";
import { asWarning, finding } from "../findings/finding.ts";
import { objectIdOf } from "../object-id.ts";
import type { PlanFinding } from "../report/report.ts";
import type { SandboxState } from "../sandbox/state.ts";

/** An object in the cluster, or one that only a manifest describes. */
export type Subject = TypeMeta & { readonly metadata: ObjectName };

/** A finding, with the object that suffers. */
export interface Outage {
  readonly subject: Subject;
  readonly finding: PlanFinding;
}

export interface OutageReport {
  readonly code: PlanFinding["code"];
  readonly subject: Subject;
  /** The subject's field that it is about. */
  readonly path: Path;
  /** The parts of the change that may be its cause, the likeliest first. */
  readonly suspects: readonly (SandboxApplyResult | undefined)[];
  readonly message: string;
  readonly remedy: string;
  readonly isWarning?: boolean;
}

export const idOf = (subject: Subject) => objectIdOf(subject, subject.metadata);

export const subjectOfResult = ({ desired: { manifest, name, namespace }, stored }: SandboxApplyResult): Subject =>
  stored ?? { apiVersion: manifest.object.apiVersion, kind: manifest.object.kind, metadata: { name, namespace } };

const isChange = (result: SandboxApplyResult | undefined): result is SandboxApplyResult =>
  result !== undefined && result.action !== "unchanged" && result.action !== "rejected";

/** Finds the parts of a change by their objects, and points a finding at the one that caused it. */
export class Causes {
  readonly #results: ReadonlyMap<string, SandboxApplyResult>;
  readonly #changes: readonly SandboxApplyResult[];

  constructor({ results }: SimulationResult) {
    this.#results = new Map(results.map((result) => [resultIdOf(result), result]));
    this.#changes = results.filter(isChange);
  }

  resultOf(subject: Subject): SandboxApplyResult | undefined {
    return this.#results.get(idOf(subject));
  }

  resultFor(resource: Resource, { name, namespace }: ObjectName): SandboxApplyResult | undefined {
    return this.#results.get(objectIdOf(resource, { name, namespace: resource.namespaced ? namespace : undefined }));
  }

  /** The changed objects of these resources that are in one of the namespaces, or in none. */
  changesTo(resources: readonly Resource[], ...inNamespaces: (string | undefined)[]): SandboxApplyResult[] {
    return this.#changes.filter(
      ({ desired: { manifest, namespace } }) =>
        resources.some((resource) => isOfResource(manifest.object, resource)) &&
        (namespace === undefined || inNamespaces.includes(namespace)),
    );
  }

  /** There is no outage if no suspect is part of the change. */
  outage({ code, subject, path, suspects, message, remedy, isWarning }: OutageReport): Outage[] {
    const cause = suspects.find(isChange);
    if (!cause) return [];
    const found =
      cause === this.resultOf(subject)
        ? finding(code, { manifest: cause.desired.manifest, path }, message, remedy)
        : finding(code, locateOrigin(cause), `${message} The cause is ${describeOrigin(cause)}.`, remedy);
    return [{ subject, finding: isWarning ? asWarning(found) : found }];
  }
}

export const isGone = (object: KubeObject | undefined) => !object || isDeleting(object);

export type OutageCheck = (simulation: SimulationResult, causes: Causes) => Outage[];

/** The workload as it was before the change. */
export function earlierOf(workload: Workload, before: SandboxState): Workload | undefined {
  const resource = workloadResourceOf(workload);
  return resource && before.get(resource, workload.metadata);
}

export function earlierSpecOf(workload: Workload, before: SandboxState): PodSpec | undefined {
  const old = earlierOf(workload, before);
  return old && templateOf(old)?.spec;
}

/** The reason of a refusal, without the words that name the object. */
export const reasonOf = ({ message }: Error) => message.replace(/^.*? is (forbidden|invalid): /, "").replace(/\.$/, "");
