import { messageOf } from "../../../model/meta/errors.ts";
import { counted } from "../../../model/values/wording.ts";
import type { WorkloadRow } from "../../protocol.ts";
import { filterRows, type WorkloadFilter } from "../filter.ts";
import { ageOf, Badge, Card, Empty, ErrorMessage, ViewHeading } from "../parts/basics.tsx";
import { NamespaceSelect, SearchField, useQuery, useShownRows } from "../parts/lists.tsx";
import { linkTo } from "../routes.ts";

const namespacesOf = (rows: readonly WorkloadRow[]) => [...new Set(rows.map(({ namespace }) => namespace))];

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
  const [filter, change] = useQuery("workloads", { search: "", labels: "", namespace: "" });
  const { matches, selectorError } = tryFilter(rows, filter);
  const [drawn, showMore] = useShownRows(matches);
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
  const { length: unhealthy } = rows.filter(({ health }) => health === "stuck" || health === "failed");
  return (
    <>
      <ViewHeading title="Workloads" summary={`${counted(rows.length, "workload")}, ${unhealthy || "none"} in trouble`}>
        <SearchField value={filter.search} onChange={(search) => change({ search })} />
        <input
          aria-label="Label selector"
          placeholder="Labels, as app=web"
          value={filter.labels}
          onInput={(event) => change({ labels: event.currentTarget.value })}
        />
        <NamespaceSelect rows={rows} value={filter.namespace} onChange={(namespace) => change({ namespace })} />
      </ViewHeading>
      <ErrorMessage text={selectorError} />
      {matches.length === 0 && <Empty title="No workload matches">Try fewer words or labels.</Empty>}
      {namespacesOf(drawn).map((namespace) => (
        <Card key={namespace} title={namespace}>
          <div>
            {drawn.map((row) => row.namespace === namespace && <Row key={linkTo(row)} row={row} />).filter(Boolean)}
          </div>
        </Card>
      ))}
      {showMore}
    </>
  );
}
