import { useState } from "preact/hooks";
import { messageOf } from "../../../model/meta/errors.ts";
import { counted } from "../../../model/values/wording.ts";
import type { WorkloadRow } from "../../protocol.ts";
import { filterRows, type WorkloadFilter } from "../filter.ts";
import { ageOf, Badge, Card, Empty, Select } from "../parts/basics.tsx";
import { ErrorMessage } from "../parts/dialog.tsx";
import { linkTo, queryIn } from "../routes.ts";

const ROWS_AT_A_TIME = 200;
const ALL_NAMESPACES = "All namespaces";

const namespacesOf = (rows: readonly WorkloadRow[]) => [...new Set(rows.map(({ namespace }) => namespace))];

/** Keeps the filter in the URL, so that it can be bookmarked. */
function useFilter(): [WorkloadFilter, (changes: Partial<WorkloadFilter>) => void] {
  const [filter, setFilter] = useState({
    search: "",
    labels: "",
    namespace: "",
    ...Object.fromEntries(queryIn(location.hash)),
  });
  function change(changes: Partial<WorkloadFilter>) {
    const next = { ...filter, ...changes };
    history.replaceState(
      null,
      "",
      `#/workloads?${new URLSearchParams(Object.entries(next).filter(([, text]) => text))}`,
    );
    setFilter(next);
  }
  return [filter, change];
}

function tryFilter(rows: readonly WorkloadRow[], filter: WorkloadFilter) {
  try {
    return { matches: filterRows(rows, filter), selectorError: "" };
  } catch (error) {
    return { matches: filterRows(rows, { ...filter, labels: "" }), selectorError: messageOf(error) };
  }
}

function Row({ row }: { row: WorkloadRow }) {
  return (
    <a class="workload" href={linkTo(row)}>
      <span>
        <b>{row.name}</b> <span class="quiet">{row.kind}</span>
      </span>
      <Badge tone={row.health}>{row.status}</Badge>
      <span>{row.progress}</span>
      <span class="mono images">{row.images.join(", ")}</span>
      <span class="quiet age">{ageOf(row.createdAtMs)}</span>
      {row.why && <span class="why quiet">{row.why}</span>}
    </a>
  );
}

export function WorkloadsView({ rows }: { rows: readonly WorkloadRow[] }) {
  const [filter, change] = useFilter();
  const [limit, setLimit] = useState(ROWS_AT_A_TIME);
  if (rows.length === 0) {
    return (
      <Empty title="Nothing runs here yet">
        <p>
          Paste the <code>export KUBECONFIG</code> line into a terminal, and make something. It appears here at once.
        </p>
        <pre>kubectl create deployment web --image=nginx:1.28 --replicas=4</pre>
        <a href="#/apply">Or begin with an example manifest →</a>
      </Empty>
    );
  }
  const { matches, selectorError } = tryFilter(rows, filter);
  const drawn = matches.slice(0, limit);
  const { length: unhealthy } = rows.filter(({ health }) => health === "stuck" || health === "failed");
  return (
    <>
      <header class="heading">
        <div>
          <h1>Workloads</h1>
          <p class="quiet">{`${counted(rows.length, "workload")}, ${unhealthy || "none"} in trouble`}</p>
        </div>
        <div class="row filters">
          <input
            type="search"
            aria-label="Search"
            placeholder="Search  ( / )"
            value={filter.search}
            onInput={(event) => change({ search: event.currentTarget.value })}
          />
          <input
            aria-label="Label selector"
            placeholder="Labels, as app=web"
            value={filter.labels}
            onInput={(event) => change({ labels: event.currentTarget.value })}
          />
          <Select
            label="Namespace"
            value={filter.namespace || ALL_NAMESPACES}
            options={[ALL_NAMESPACES, ...new Set([...namespacesOf(rows), filter.namespace].filter(Boolean))]}
            onPick={(picked) => change({ namespace: picked === ALL_NAMESPACES ? "" : picked })}
          />
        </div>
      </header>
      <ErrorMessage text={selectorError} />
      {matches.length === 0 && <Empty title="No workload matches">Try fewer words or labels.</Empty>}
      {namespacesOf(drawn).map((namespace) => (
        <Card key={namespace} title={namespace}>
          <div>
            {drawn.map((row) => row.namespace === namespace && <Row key={linkTo(row)} row={row} />).filter(Boolean)}
          </div>
        </Card>
      ))}
      {matches.length > limit && (
        <button type="button" onClick={() => setLimit(limit + ROWS_AT_A_TIME)}>
          Show more ({matches.length - limit} left)
        </button>
      )}
    </>
  );
}
