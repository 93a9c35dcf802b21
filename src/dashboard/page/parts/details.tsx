// The cards that end every object's page.

import type { StringMap } from "../../../model/meta/object.ts";
import type { ConditionRow, EventRow, ObjectDetails } from "../../protocol.ts";
import { ageOf, Badge, Card, Pairs } from "./basics.tsx";
import { CauseChainCard } from "./cause-chain.tsx";

function Events({ events }: { events: readonly EventRow[] }) {
  return (
    <Card title="Events">
      {events.length === 0 && <p class="quiet">None in the last hour</p>}
      <ul class="list long">
        {events.map(({ id, isWarning, reason, message, about, count, atMs }) => (
          <li key={id}>
            <div>
              {isWarning ? <Badge tone="stuck">{reason}</Badge> : <b>{reason}</b>} <span class="quiet">{about}</span>
              <p>{message}</p>
            </div>
            <span class="quiet">{`${count > 1 ? `${count}× · ` : ""}${ageOf(atMs)}`}</span>
          </li>
        ))}
      </ul>
    </Card>
  );
}

function Conditions({ conditions }: { conditions: readonly ConditionRow[] }) {
  if (conditions.length === 0) return null;
  return (
    <Card title="Conditions">
      <ul class="list">
        {conditions.map(({ type, status, reason, message, isStale }, index) => (
          <li key={index}>
            <div>
              <b>{type}</b> <span class="quiet">{reason}</span>
              <p>{message}</p>
              {isStale && <p class="quiet">It was observed for an earlier spec.</p>}
            </div>
            <span class="quiet">{status}</span>
          </li>
        ))}
      </ul>
    </Card>
  );
}

function Metadata({ title, map }: { title: string; map: StringMap }) {
  const pairs = Object.entries(map);
  if (pairs.length === 0) return null;
  return (
    <Card title={title}>
      <Pairs pairs={pairs} />
    </Card>
  );
}

export function DetailCards({ chain, events, conditions, labels, annotations, yaml }: ObjectDetails) {
  return (
    <>
      <CauseChainCard {...chain} />
      <div class="columns">
        <Events events={events} />
        <div class="stack">
          <Conditions conditions={conditions} />
          <Metadata title="Labels" map={labels} />
          <Metadata title="Annotations" map={annotations} />
        </div>
      </div>
      <details class="card">
        <summary>YAML</summary>
        <pre>{yaml}</pre>
      </details>
    </>
  );
}
