import { matchesSelector, parseSelector } from "../../model/meta/label-selector.ts";
import type { WorkloadRow } from "../protocol.ts";

export type WorkloadFilter = Readonly<Record<"search" | "labels" | "namespace", string>>;

/** Keeps the rows that have every word of the search. Throws if `labels` is not a valid label selector. */
export function filterRows(rows: readonly WorkloadRow[], { search, labels, namespace }: WorkloadFilter): WorkloadRow[] {
  const selector = parseSelector(labels);
  const words = search.toLowerCase().split(/\s+/);
  return rows.filter((row) => {
    const text = [row.name, row.kind, row.status, ...row.images].join(" ").toLowerCase();
    const isInScope = (!namespace || row.namespace === namespace) && matchesSelector(row.labels, selector);
    return isInScope && words.every((word) => text.includes(word));
  });
}
