import { counted } from "../../../model/values/wording.ts";
import type { CustomRow, CustomTable } from "../../protocol.ts";
import { hasEveryWord } from "../filter.ts";
import { Card, Empty, ViewHeading } from "../parts/basics.tsx";
import { ConditionBadge, describeCondition } from "../parts/condition-badge.tsx";
import { NamespaceSelect, SearchField, useQuery, useShownRows } from "../parts/lists.tsx";
import { linkTo } from "../routes.ts";

function KindCard({ kind, apiVersion, isNamespaced, columns, rows }: CustomTable) {
  const [drawn, showMore] = useShownRows(rows);
  const hasConditions = rows.some(({ conditions }) => conditions.length > 0);
  const headings = [
    "Name",
    ...(isNamespaced ? ["Namespace"] : []),
    ...columns,
    ...(hasConditions ? ["Conditions"] : []),
  ];
  return (
    <Card title={kind} aside={<span class="quiet">{apiVersion}</span>}>
      <div class="table">
        <table>
          <thead>
            <tr>
              {headings.map((heading, index) => (
                <th key={index}>{heading}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {drawn.map((row) => (
              <tr key={linkTo(row)}>
                <td>
                  <a href={linkTo(row)}>{row.name}</a>
                </td>
                {isNamespaced && <td>{row.namespace}</td>}
                {row.cells.map((cell, index) => (
                  <td key={index}>{cell}</td>
                ))}
                {hasConditions && (
                  <td>
                    <div class="row">
                      {row.conditions.map((condition, index) => (
                        <ConditionBadge key={index} condition={condition} />
                      ))}
                    </div>
                  </td>
                )}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {showMore}
    </Card>
  );
}

export function CustomView({ tables }: { tables: readonly CustomTable[] }) {
  const [{ search, namespace }, change] = useQuery("custom", { search: "", namespace: "" });
  if (tables.length === 0) {
    return (
      <Empty title="There are no custom resources yet">
        <p>Apply a CustomResourceDefinition, and its objects appear here.</p>
      </Empty>
    );
  }
  const allRows = tables.flatMap(({ rows }) => rows);
  const isMatch = (row: CustomRow) =>
    (!namespace || row.namespace === namespace) &&
    hasEveryWord([row.name, row.kind, ...row.cells, ...row.conditions.map(describeCondition)], search);
  const matches = tables
    .map((table) => ({ ...table, rows: table.rows.filter(isMatch) }))
    .filter(({ rows }) => rows.length > 0);
  const unused = tables
    .filter(({ rows }) => rows.length === 0)
    .map(({ kind, apiVersion }) => `${kind} (${apiVersion})`);
  return (
    <>
      <ViewHeading
        title="Custom resources"
        summary={`${counted(tables.length, "kind")}, with ${counted(allRows.length, "object")}`}
      >
        <SearchField value={search} onChange={(search) => change({ search })} />
        <NamespaceSelect rows={allRows} value={namespace} onChange={(namespace) => change({ namespace })} />
      </ViewHeading>
      {allRows.length > 0 && matches.length === 0 && <Empty title="No object matches">Try fewer words.</Empty>}
      {matches.map((table) => (
        <KindCard key={`${table.apiVersion} ${table.kind}`} {...table} />
      ))}
      {unused.length > 0 && <Card title="Kinds without objects">{unused.join(", ")}</Card>}
    </>
  );
}
