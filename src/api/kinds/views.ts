import type { Column } from "../kind.ts";

/** The columns of a stored kind, for a kind that is another view of it. */
export function columnsThrough<View, Stored>(
  columns: readonly Column<Stored>[],
  toStored: (view: View) => Stored,
): Column<View>[] {
  return columns.map((column) => ({ ...column, cell: (view, nowMs) => column.cell(toStored(view), nowMs) }));
}
