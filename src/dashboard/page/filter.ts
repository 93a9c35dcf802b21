import { matchesSelector, parseSelector } from "../../model/meta/label-selector.ts";
import type { WorkloadRow } from "../protocol.ts";

export type WorkloadFilter = Readonly<Record<"search" | "labels" | "namespace", string>>;

export function hasEveryWord(texts: readonly string[], search: string): boolean {
  const text = texts.join(" ").toLowerCase();
  return search
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(word));
}

/** Keeps the rows that have every word of the search. Throws if `labels` is not a valid label selector. */
export function filterRows(rows: readonly WorkloadRow[], { search, labels, namespace }: WorkloadFilter): WorkloadRow[] {
  const selector = parseSelector(labels);
  return rows.filter((row) => {
    const isInScope = (!namespace || row.namespace === namespace) && matchesSelector(row.labels, selector);
    return isInScope && hasEveryWord([row.name, row.kind, row.status, ...row.images], search);
  });
}
