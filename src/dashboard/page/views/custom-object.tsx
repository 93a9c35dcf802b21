import type { CustomObjectPage, OwnedRow } from "../../protocol.ts";
import { Badge, Card, Pairs } from "../parts/basics.tsx";
import { describeCondition, findReadiness, readinessToneOf } from "../parts/condition-badge.tsx";
import { DetailCards } from "../parts/details.tsx";
import { useShownRows } from "../parts/lists.tsx";
import { ObjectHeading } from "../parts/object-heading.tsx";
import { linkTo } from "../routes.ts";

function OwnedItem({ row, ownerNamespace }: { row: OwnedRow; ownerNamespace: string }) {
  const { kind, namespace, name, hasPage, workload } = row;
  const title = `${kind} ${namespace === ownerNamespace ? "" : `${namespace}/`}${name}`;
  return (
    <li>
      <div>
        {hasPage ? <a href={linkTo(row)}>{title}</a> : title} <span class="quiet">{workload?.progress}</span>
        <p class="quiet">{workload?.why}</p>
      </div>
      {workload && <Badge tone={workload.health}>{workload.status}</Badge>}
    </li>
  );
}

function badgeOf({ isDeleting, conditions, chain }: CustomObjectPage) {
  if (isDeleting) return { tone: "progressing", status: "Deleting", why: chain.now } as const;
  const readiness = findReadiness(conditions);
  if (!readiness) return undefined;
  const why = readiness.status === "True" ? undefined : readiness.message || readiness.reason;
  return { tone: readinessToneOf(readiness), status: describeCondition(readiness), why };
}

export function CustomObjectView({ page }: { page: CustomObjectPage }) {
  const { target, columns } = page;
  const [owned, showMore] = useShownRows(page.owned);
  return (
    <>
      <ObjectHeading page={page} badge={badgeOf(page)} facts={[page.apiVersion]} />
      <div class="columns">
        <Card title="Printer columns">
          <Pairs pairs={columns} />
        </Card>
        <Card title="Owned objects">
          {owned.length === 0 && <p class="quiet">No object names it as its owner.</p>}
          <ul class="list long" aria-label="Owned objects">
            {owned.map((row) => (
              <OwnedItem key={linkTo(row)} row={row} ownerNamespace={target.namespace} />
            ))}
          </ul>
          {showMore}
        </Card>
      </div>
      <DetailCards {...page} />
    </>
  );
}
