// The findings about a manifest itself, whatever its pods do: why it is refused, and what of it was not checked.

import { findUnservedApi } from "../../model/release/api-versions.ts";
import type { Path } from "../../model/schema/decode-error.ts";
import { formatPath } from "../../model/schema/decode-error.ts";
import type { SandboxApplyResult } from "../apply/apply-result.ts";
import { lastAppliedObjectOf } from "../apply/apply-result.ts";
import { manifestIdOf, type RootManifest, type SourceManifest } from "../deployers/root.ts";
import { duplicateFindings } from "../findings/duplicates.ts";
import { comparedWithStart } from "../findings/existing.ts";
import { finding } from "../findings/finding.ts";
import { refusalFindings } from "../findings/refusals.ts";
import { groupedBy } from "../grouping.ts";
import type { PlanFinding } from "../report/report.ts";
import { listed } from "../report/wording.ts";
import type { UnverifiedNeed } from "../start/assumed-objects.ts";
import type { SimulationResult } from "./simulation-result.ts";

function unsimulatedFindings({ desired, action, ignored = [], unknownValue }: SandboxApplyResult): PlanFinding[] {
  const { manifest, kind, resource } = desired;
  const at = (path: Path, message: string, remedy: string) => [
    finding("not-simulated", { manifest, path }, message, remedy),
  ];
  if (action === "rejected") return [];
  if (ignored[0]) {
    const message = `Not simulated, being unknown to the simulated release of Kubernetes: ${listed(ignored.map(formatPath))}.`;
    return at(ignored[0], message, "If it changes in a pod template, pods roll.");
  }
  if (action === "unchanged") return [];
  if (unknownValue) {
    const message = `Not simulated: ${formatPath(unknownValue)} has a value that is filled in later.`;
    return at(unknownValue, message, "Give the variable a default to have it checked.");
  }
  if (resource) return [];
  const message = `Not simulated: ${kind} in ${manifest.object.apiVersion} is a custom kind whose definition the plan does not have.`;
  return at(["apiVersion"], message, "Add its CustomResourceDefinition to have it checked.");
}

function unverifiedFinding({ manifest, path, resource, name, doubt }: UnverifiedNeed): PlanFinding {
  const message = `It newly needs ${resource.kind} ${name}, which is in no manifest. The plan takes it to exist, because ${doubt}.`;
  const flagAdvice = "Then pass --assume-exists KIND/NAME.";
  return finding("unverified-reference", { manifest, path }, message, "Check that it does.", flagAdvice);
}

function recreationFindings({ desired: { manifest }, isRecreated }: SandboxApplyResult): PlanFinding[] {
  const message = "An immutable field changes, and the object is created anew.";
  return isRecreated ? [finding("recreated", { manifest, path: [] }, message, "Nothing to do if that is meant.")] : [];
}

export class ManifestFindings {
  readonly #simulation: SimulationResult;
  readonly #earlierResults: ReadonlyMap<string, readonly SandboxApplyResult[]>;
  readonly #duplicates: ReadonlyMap<RootManifest, PlanFinding>;
  readonly #unverified: ReadonlyMap<RootManifest, readonly UnverifiedNeed[]>;

  constructor(simulation: SimulationResult) {
    const { change, written, initial } = simulation;
    this.#simulation = simulation;
    this.#earlierResults = groupedBy(initial.results, ({ desired }) => manifestIdOf(desired.manifest));
    this.#duplicates = duplicateFindings(written, change.manifests);
    this.#unverified = groupedBy(initial.unverified, ({ manifest }) => manifest);
  }

  /** The object's earlier manifest or, for a live object, what kubectl last applied. */
  previousOf({ desired: { manifest }, live }: SandboxApplyResult): SourceManifest | undefined {
    const written = this.#simulation.writtenById.get(manifestIdOf(manifest));
    const object = !written && live && lastAppliedObjectOf(live);
    return object ? { ...manifest, object: object as SourceManifest["object"] } : written;
  }

  /** `podCount` is how many pods the object has before the change. */
  of(result: SandboxApplyResult, podCount: number): PlanFinding[] {
    const { manifest } = result.desired;
    const context = { redactor: this.#simulation.redactor, podCount };
    const atStart = () => this.#resultsAtStart(result).flatMap((earlier) => refusalFindings(earlier, context));
    const duplicate = this.#duplicates.get(manifest);
    return [
      ...comparedWithStart(refusalFindings(result, context), atStart),
      ...(duplicate ? [duplicate] : []),
      ...(this.#unverified.get(manifest) ?? []).map(unverifiedFinding),
      ...recreationFindings(result),
      ...unsimulatedFindings(result),
    ];
  }

  /** An earlier manifest in a removed version was applied in a current one, and is counted as refused here. */
  #resultsAtStart({ desired }: SandboxApplyResult): SandboxApplyResult[] {
    const id = manifestIdOf(desired.manifest);
    const results = this.#earlierResults.get(id) ?? [];
    const manifest = this.#simulation.writtenById.get(id);
    const api = manifest && findUnservedApi(manifest.object, this.#simulation.change.kubeMinor);
    if (results.length === 0 || !api) return [...results];
    const rejection = { type: "removed", api } as const;
    return [...results, { desired: { ...desired, manifest }, action: "rejected", differences: [], rejection }];
  }
}
