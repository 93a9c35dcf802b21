import { counted } from "../../../model/values/wording.ts";
import type { NodeRow, Share } from "../../protocol.ts";
import { ask } from "../connection.ts";
import { Button } from "../parts/actions.tsx";
import { Badge, Card } from "../parts/basics.tsx";
import { Tiles } from "../parts/tiles.tsx";
import { shown } from "../store.ts";

function Meter({ label, share, per = 1, unit = "" }: { label: string; share: Share; per?: number; unit?: string }) {
  const [requested, allocatable] = [share.requested, share.allocatable].map((each) => Number((each / per).toFixed(2)));
  return (
    <label class="meter">
      {label}
      <progress value={share.requested} max={share.allocatable || 1} />
      <span class="quiet">{`${requested} / ${allocatable}${unit}`}</span>
    </label>
  );
}

function NodeCard({ node }: { node: NodeRow }) {
  const { name, isReady, isCordoned, isDown } = node;
  const badges = (
    <>
      {isDown && <Badge tone="failed">Off</Badge>}
      {isCordoned && <Badge tone="paused">Cordoned</Badge>}
      <Badge tone={isReady ? "healthy" : "stuck"}>{isReady ? "Ready" : "Not ready"}</Badge>
    </>
  );
  return (
    <Card title={name} aside={badges}>
      <div>
        <Meter label="CPU" share={node.milliCpu} per={1000} />
        <Meter label="Memory" share={node.memoryBytes} per={2 ** 30} unit=" Gi" />
        <Meter label="Pods" share={node.pods} />
      </div>
      <Tiles tiles={shown.tiles.get(name)} isSmall />
      <footer class="row">
        <span class="quiet">{[node.zone, node.isSimulated && "simulated"].filter(Boolean).join(" · ")}</span>
        <Button
          label={isCordoned ? "Uncordon" : "Cordon"}
          run={() => ask("cordon", { name, isCordoned: !isCordoned })}
        />
        {node.isSimulated && (
          <Button label={isDown ? "Revive" : "Kill"} run={() => ask("setPower", { name, isDown: !isDown })} />
        )}
      </footer>
    </Card>
  );
}

export function NodesView({ nodes }: { nodes: readonly NodeRow[] }) {
  const waiting = shown.tiles.get("");
  return (
    <>
      <header class="heading">
        <div>
          <h1>Nodes</h1>
          <p class="quiet">{counted(nodes.length, "node")}, with what pods request of their capacity</p>
        </div>
      </header>
      <div class="nodes">
        {nodes.map((node) => (
          <NodeCard key={node.name} node={node} />
        ))}
      </div>
      {waiting && (
        <Card title="Waiting for a node">
          <Tiles tiles={waiting} />
        </Card>
      )}
    </>
  );
}
