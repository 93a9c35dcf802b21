import { counted } from "../../../model/values/wording.ts";
import type { Allocation, NodeRow } from "../../protocol.ts";
import { sendCommand } from "../connection.ts";
import { Button } from "../parts/actions.tsx";
import { Badge, Card } from "../parts/basics.tsx";
import { Tiles } from "../parts/tiles.tsx";
import { pageState } from "../store.ts";

function Meter({
  label,
  allocation,
  per = 1,
  unit = "",
}: {
  label: string;
  allocation: Allocation;
  per?: number;
  unit?: string;
}) {
  const [requested, allocatable] = [allocation.requested, allocation.allocatable].map((each) =>
    Number((each / per).toFixed(2)),
  );
  return (
    <label class="meter">
      {label}
      <progress value={allocation.requested} max={allocation.allocatable || 1} />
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
        <Meter label="CPU" allocation={node.milliCpu} per={1000} />
        <Meter label="Memory" allocation={node.memoryBytes} per={2 ** 30} unit=" Gi" />
        <Meter label="Pods" allocation={node.pods} />
      </div>
      <Tiles tiles={pageState.tiles.get(name)} isSmall />
      <footer class="row">
        <span class="quiet">{[node.zone, node.isSimulated && "simulated"].filter(Boolean).join(" · ")}</span>
        <Button
          label={isCordoned ? "Uncordon" : "Cordon"}
          run={() => sendCommand("cordon", { name, isCordoned: !isCordoned })}
        />
        {node.isSimulated && (
          <Button
            label={isDown ? "Revive" : "Kill"}
            run={() => sendCommand("setNodeDown", { name, isDown: !isDown })}
          />
        )}
      </footer>
    </Card>
  );
}

export function NodesView({ nodes }: { nodes: readonly NodeRow[] }) {
  const waiting = pageState.tiles.get("");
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
