import type { View } from "../../informers/view.ts";
import { namespaces } from "../../model/generated/resources.ts";
import type { LabelSelector, Pod, PodAffinityTerm } from "../../model/generated/types.ts";
import { matchesSelector } from "../../model/meta/label-selector.ts";
import { isDeleting } from "../../model/meta/object.ts";

/** The pods that a spread constraint or an affinity term is about. */
export interface PodSelection {
  readonly namespaces: readonly string[];
  readonly selector: LabelSelector | undefined;
  /** Whether terminating pods belong to the group. They do for affinity, and do not for topology spread. */
  readonly countsTerminating: boolean;
}

export function isInGroup(pod: Pod, { namespaces, selector, countsTerminating }: PodSelection): boolean {
  const { namespace = "", labels } = pod.metadata;
  return namespaces.includes(namespace) && matchesSelector(labels, selector) && (countsTerminating || !isDeleting(pod));
}

/** The pods that an affinity term matches. A term that names no namespace uses the namespace of the pod that has it. */
export function groupOfTerm(term: PodAffinityTerm, ownNamespace: string, view: View): PodSelection {
  const { namespaces: named = [], namespaceSelector, labelSelector: selector } = term;
  const selected = view.select(namespaces, undefined, namespaceSelector).map(({ metadata }) => metadata.name);
  const all = named.length === 0 && !namespaceSelector ? [ownNamespace] : [...new Set([...named, ...selected])];
  return { namespaces: all, selector, countsTerminating: true };
}

/** A pod affinity term with its weight, which is negative for anti-affinity. */
export interface AffinityTerm {
  readonly term: PodAffinityTerm;
  readonly weight: number;
  readonly isRequired: boolean;
}

export function affinityTermsOf({ spec: { affinity } }: Pod): AffinityTerm[] {
  if (!affinity) return [];
  return [affinity.podAffinity, affinity.podAntiAffinity].flatMap((terms, index) => {
    const sign = index === 0 ? 1 : -1;
    const required = terms?.requiredDuringSchedulingIgnoredDuringExecution ?? [];
    const preferred = terms?.preferredDuringSchedulingIgnoredDuringExecution ?? [];
    return [
      ...required.map((term) => ({ term, weight: sign, isRequired: true })),
      ...preferred.map(({ podAffinityTerm: term, weight }) => ({ term, weight: sign * weight, isRequired: false })),
    ];
  });
}
