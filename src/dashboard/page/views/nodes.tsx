import { counted } from "../../../model/values/wording.ts";
import type { Allocation, NodeRow } from "../../protocol.ts";
import { sendCommand } from "../connection.ts";
import { Badge, Card, ViewHeading } from "../parts/basics.tsx";
import { ActionButton } from "../parts/buttons.tsx";
import { Tiles } from "../parts/tiles.tsx";
import { pageState } from "../store.ts";

interface MeterProps {
  label: string;
  allocation: Allocation;
  /** How many of the allocation's units make one of those that are shown. */
  per?: number;
  unit?: string;
}

function Meter({ label, allocation: { requested, allocatable }, per = 1, unit = "" }: MeterProps) {
  const shown = (amount: number) => Number((amount / per).toFixed(2));
  return (
    <label class="meter">
      {label}
      <progress value={requested} max={allocatable || 1} />
      <span class="quiet">{`${shown(requested)} / ${shown(allocatable)}${unit}`}</span>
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
        <ActionButton
          label={isCordoned ? "Uncordon" : "Cordon"}
          run={() => sendCommand("cordon", { name, isCordoned: !isCordoned })}
        />
        {node.isSimulated && (
          <ActionButton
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
      <ViewHeading
        title="Nodes"
        summary={`${counted(nodes.length, "node")}, with what pods request of their capacity`}
      />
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
