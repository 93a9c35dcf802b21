import type { TileGroup, WorkloadPage } from "../../protocol.ts";
import { sendCommand } from "../connection.ts";
import { ageOf, Card, colourOf } from "../parts/basics.tsx";
import { ActionButton } from "../parts/buttons.tsx";
import { Chart } from "../parts/chart.tsx";
import { DetailCards } from "../parts/details.tsx";
import { ObjectHeading } from "../parts/object-heading.tsx";
import { Revisions } from "../parts/revisions.tsx";
import { Tiles } from "../parts/tiles.tsx";
import { WorkloadActions } from "../parts/workload-actions.tsx";
import { linkTo } from "../routes.ts";
import { pageState } from "../store.ts";

function TileGroupItem({ tileGroup, namespace }: { tileGroup: TileGroup; namespace: string }) {
  const { id, kind, name, hasPage, revision, note } = tileGroup;
  return (
    <li>
      <p class="row">
        {revision > 0 && <b class={`revision ${colourOf(revision)}`}>Revision {revision}</b>}
        {hasPage && <a href={linkTo({ kind, namespace, name })}>{`${kind} ${name}`}</a>}
        <span class="quiet">{note}</span>
      </p>
      <Tiles tiles={pageState.tiles.get(id)} />
    </li>
  );
}

export function WorkloadView({ page }: { page: WorkloadPage }) {
  const { target, row, tileGroups, revisions, timeline, podToDelete } = page;
  const { kind, namespace, name } = target;
  const ownTiles = pageState.tiles.get("");
  return (
    <>
      <ObjectHeading
        page={page}
        badge={{ ...row, tone: row.health }}
        remedy={
          podToDelete && (
            <ActionButton
              label={`Delete pod ${podToDelete.name}`}
              run={() => sendCommand("delete", { ...podToDelete, cascades: true })}
            />
          )
        }
        facts={[row.progress, row.images.join(", ")]}
      >
        <WorkloadActions page={page} />
      </ObjectHeading>
      <div class="columns">
        <Card title="Pods" aside={<span class="quiet">{`${kind} ${name}`}</span>}>
          <ul class="tree">
            {tileGroups.map((tileGroup) => (
              <TileGroupItem key={tileGroup.id} tileGroup={tileGroup} namespace={namespace} />
            ))}
          </ul>
          {(ownTiles || tileGroups.length === 0) && <Tiles tiles={ownTiles} />}
        </Card>
        <Card
          title={revisions.length > 0 ? "Rollout" : "Pods over time"}
          aside={<span class="quiet">One step for each change</span>}
        >
          <Chart
            samples={timeline}
            revision={revisions.length > 0 ? (revisions.find(({ isCurrent }) => isCurrent)?.number ?? 0) : undefined}
            span={[`${ageOf(timeline[0]?.atMs ?? pageState.nowMs)} ago`, "now"]}
          />
        </Card>
      </div>
      {revisions.length > 0 && <Revisions revisions={revisions} target={target} />}
      <DetailCards {...page} />
    </>
  );
}
