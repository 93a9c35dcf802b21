// What the lists of workloads and of custom objects share.

import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { ObjectRef } from "../../protocol.ts";
import { queryIn } from "../routes.ts";
import { Select } from "./basics.tsx";

const ROWS_AT_A_TIME = 200;
const ALL_NAMESPACES = "All namespaces";

/** Keeps a view's filter in the URL, so that it can be bookmarked. */
export function useQuery<Query extends Record<string, string>>(view: string, empty: Query) {
  const [query, setQuery] = useState<Query>({ ...empty, ...Object.fromEntries(queryIn(location.hash)) });
  function change(changes: Partial<Query>) {
    const next = { ...query, ...changes };
    const given = Object.entries(next).filter(([, text]) => text);
    history.replaceState(null, "", `#/${view}?${new URLSearchParams(given)}`);
    setQuery(next);
  }
  return [query, change] as const;
}

/** The first rows of a long list, and the button that shows more. */
export function useShownRows<Row>(rows: readonly Row[]): [Row[], ComponentChildren] {
  const [limit, setLimit] = useState(ROWS_AT_A_TIME);
  const showMore = rows.length > limit && (
    <button type="button" onClick={() => setLimit(limit + ROWS_AT_A_TIME)}>
      Show more ({rows.length - limit} left)
    </button>
  );
  return [rows.slice(0, limit), showMore];
}

interface FilterProps {
  value: string;
  onChange(value: string): void;
}

export function SearchField({ value, onChange }: FilterProps) {
  return (
    <input
      type="search"
      aria-label="Search"
      placeholder="Search  ( / )"
      value={value}
      onInput={(event) => onChange(event.currentTarget.value)}
    />
  );
}

export function NamespaceSelect({ rows, value, onChange }: FilterProps & { rows: readonly ObjectRef[] }) {
  const namespaces = new Set([...rows.map(({ namespace }) => namespace), value].filter(Boolean));
  return (
    <Select
      label="Namespace"
      value={value || ALL_NAMESPACES}
      options={[ALL_NAMESPACES, ...[...namespaces].sort()]}
      onPick={(picked) => onChange(picked === ALL_NAMESPACES ? "" : picked)}
    />
  );
}
