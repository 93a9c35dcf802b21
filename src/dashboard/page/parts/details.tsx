import type { ComponentChildren } from "preact";
import type { StringMap } from "../../../model/meta/object.ts";
import type { ObjectDetails, ObjectRef } from "../../protocol.ts";
import { isCustom, linkTo } from "../routes.ts";
import { ageOf, Badge, Card, type Tone } from "./basics.tsx";

interface HeadingProps {
  target: ObjectRef;
  owner: ObjectRef | undefined;
  badge: { tone: Tone; status: string; why: string | undefined } | undefined;
  /** A button that does what the badge's explanation advises. */
  remedy?: ComponentChildren;
  facts: readonly (string | undefined)[];
  children: ComponentChildren;
}

export function Heading({ target, owner, badge, remedy, facts, children }: HeadingProps) {
  const list = `#/${isCustom(target) ? "custom" : "workloads"}?namespace=${encodeURIComponent(target.namespace)}`;
  return (
    <>
      <header class="heading">
        <div>
          <p class="quiet">
            <a href={list}>{target.namespace || "Cluster"}</a> /{" "}
            {owner && (
              <>
                <a href={linkTo(owner)}>{`${owner.kind} ${owner.name}`}</a> /{" "}
              </>
            )}
            {target.kind}
          </p>
          <div class="row">
            <h1>{target.name}</h1>
            {badge && <Badge tone={badge.tone}>{badge.status}</Badge>}
          </div>
          <p class="quiet">{facts.filter(Boolean).join("  ·  ")}</p>
        </div>
        <div class="row">{children}</div>
      </header>
      {badge?.why && (
        <div class={`callout spread ${badge.tone === "healthy" ? "paused" : badge.tone}`}>
          <p role="alert">{badge.why}</p>
          {remedy}
        </div>
      )}
    </>
  );
}

export function Pairs({ pairs }: { pairs: readonly (readonly [string, string])[] }) {
  return (
    <dl>
      {pairs.flatMap(([key, value]) => [<dt key={`key ${key}`}>{key}</dt>, <dd key={`value ${key}`}>{value}</dd>])}
    </dl>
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

export function DetailCards({ events, conditions, labels, annotations, yaml }: ObjectDetails) {
  return (
    <>
      <div class="columns">
        <Card title="Events">
          {events.length === 0 && <p class="quiet">None in the last hour</p>}
          <ul class="list long">
            {events.map(({ id, isWarning, reason, message, about, count, atMs }) => (
              <li key={id}>
                <div>
                  {isWarning ? <Badge tone="stuck">{reason}</Badge> : <b>{reason}</b>}{" "}
                  <span class="quiet">{about}</span>
                  <p>{message}</p>
                </div>
                <span class="quiet">{`${count > 1 ? `${count}× · ` : ""}${ageOf(atMs)}`}</span>
              </li>
            ))}
          </ul>
        </Card>
        <div class="stack">
          {conditions.length > 0 && (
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
          )}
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
