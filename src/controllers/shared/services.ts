import { type Index, labelIndexValue } from "../../informers/indexes.ts";
import type { View } from "../../informers/view.ts";
import { services } from "../../model/generated/resources.ts";
import type { Pod, Service } from "../../model/generated/types.ts";
import { hasLabels } from "../../model/meta/label-selector.ts";

/** Indexes a Service by one label of its selector, since every pod that it selects must have that label. */
const bySelectorLabel: Index<Service> = {
  dependsOn: ({ spec }) => spec.selector,
  valuesOf: ({ metadata, spec }) =>
    Object.entries(spec.selector ?? {})
      .slice(0, 1)
      .map(([key, value]) => labelIndexValue(metadata.namespace, key, value)),
};

export function servicesSelecting({ metadata: { namespace, labels = {} } }: Pod, view: View): Service[] {
  return Object.entries(labels)
    .flatMap(([key, value]) => view.lookup(services, bySelectorLabel, labelIndexValue(namespace, key, value)))
    .filter(({ spec }) => hasLabels(labels, spec.selector));
}
