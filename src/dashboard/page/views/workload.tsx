import type { TileGroup, WorkloadPage } from "../../protocol.ts";
import { sendCommand } from "../connection.ts";
import { Button, WorkloadActions } from "../parts/actions.tsx";
import { ageOf, Card, colourOf } from "../parts/basics.tsx";
import { CauseChainCard } from "../parts/cause-chain.tsx";
import { Chart } from "../parts/chart.tsx";
import { DetailCards, Heading } from "../parts/details.tsx";
import { Revisions } from "../parts/revisions.tsx";
import { Tiles } from "../parts/tiles.tsx";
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
  const { row, tileGroups, revisions, timeline, podToDelete } = page;
  const { kind, namespace, name } = row;
  const target = { kind, namespace, name };
  const ownTiles = pageState.tiles.get("");
  return (
    <>
      <Heading
        target={target}
        owner={page.owner}
        badge={{ ...row, tone: row.health }}
        remedy={
          podToDelete && (
            <Button
              label={`Delete pod ${podToDelete.name}`}
              isTransient
              run={() => sendCommand("delete", { ...podToDelete, cascades: true })}
            />
          )
        }
        facts={[row.progress, row.images.join(", "), `${ageOf(row.createdAtMs)} old`]}
      >
        <WorkloadActions page={page} target={target} />
      </Heading>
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
      <CauseChainCard {...page.chain} />
      <DetailCards {...page} />
    </>
  );
}
