// What the kinds that keep pods running have in common.

import type { LabelSelector, PodTemplateSpec } from "../../../model/generated/types.ts";
import { formatSelector, isEmptySelector, matchesSelector } from "../../../model/meta/label-selector.ts";
import type { KubeObject } from "../../../model/meta/object.ts";
import type { Release } from "../../../model/release/release.ts";
import { containerColumns, selectorCell } from "../../columns.ts";
import type { Column, ScaleSubresource } from "../../kind.ts";
import { validateLabelSelector } from "../../validation/metadata.ts";
import { Report } from "../../validation/report.ts";
import { validatePodTemplate } from "../pod-spec/spec.ts";
import { podWarnings } from "../pod-spec/warnings.ts";

interface WorkloadSpec {
  readonly selector?: LabelSelector | null;
  readonly template: PodTemplateSpec;
}

type TemplatedObject = KubeObject & { readonly spec: WorkloadSpec };

export function isWellFormed(selector: LabelSelector | null | undefined): boolean {
  const report = new Report();
  validateLabelSelector(selector, report);
  return report.causes.length === 0;
}

export function validateSelector({ selector }: WorkloadSpec, at: Report): void {
  if (!selector) return at.at("selector").required();
  validateLabelSelector(selector, at.at("selector"));
  if (isEmptySelector(selector)) at.at("selector").invalid(selector, "an empty selector would match every pod");
}

export function validateSelectsTemplate({ selector, template }: WorkloadSpec, at: Report): void {
  const { labels } = template.metadata;
  if (!matchesSelector(labels, selector))
    at.at("template.metadata.labels").invalid(labels, "`selector` does not match template `labels`");
}

export function validateRunsForever({ spec }: PodTemplateSpec, at: Report): void {
  at.at("spec.restartPolicy").oneOf(spec.restartPolicy, ["Always"]);
  at.at("spec").forbiddenFields(
    spec,
    ["activeDeadlineSeconds"],
    "is not supported for pods that are replaced when they end",
  );
}

/** The selector and template of a Deployment or ReplicaSet. */
export function validateReplicated(spec: WorkloadSpec, at: Report): void {
  validateSelector(spec, at);
  if (!isWellFormed(spec.selector)) return at.at("selector").invalid(spec.selector, "invalid label selector");
  validateSelectsTemplate(spec, at);
  validatePodTemplate(spec.template, at.at("template"));
  validateRunsForever(spec.template, at.at("template"));
}

/** Each pair is a count and the count that it cannot exceed. */
export function validateBounds<Field extends string>(
  status: { readonly [K in NoInfer<Field>]?: number },
  at: Report,
  ...pairs: (readonly [part: Field, whole: Field])[]
): void {
  for (const [part, whole] of pairs) {
    if ((status[part] ?? 0) > (status[whole] ?? 0))
      at.at(part).invalid(status[part] ?? 0, `cannot be greater than status.${whole}`);
  }
}

export function validateCollisionCount(next: { collisionCount?: number }, previous: typeof next, at: Report): void {
  if (previous.collisionCount !== undefined && (next.collisionCount ?? -Infinity) < previous.collisionCount) {
    at.at("collisionCount").invalid(next.collisionCount ?? 0, "cannot be decremented");
  }
}

export function templateWarnings(
  next: TemplatedObject,
  previous: TemplatedObject | undefined,
  release: Release,
): string[] {
  return next.spec === previous?.spec ? [] : podWarnings(next.spec.template, release, "spec.template");
}

export const workloadScale: ScaleSubresource<TemplatedObject & { readonly status: { readonly replicas?: number } }> = {
  type: "scale",
  replicasPath: ["spec", "replicas"],
  observe: ({ spec, status }) => ({ replicas: status.replicas, selector: formatSelector(spec.selector ?? {}) }),
};

export const templateColumns = containerColumns<TemplatedObject>(({ spec }) => spec.template.spec);

export const selectorColumn: Column<TemplatedObject> = {
  name: "Selector",
  wide: true,
  cell: ({ spec }) => selectorCell(spec.selector),
};
