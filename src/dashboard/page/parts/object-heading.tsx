import type { ComponentChildren } from "preact";
import type { ObjectDetails } from "../../protocol.ts";
import { isCustom, linkTo } from "../routes.ts";
import { ageOf, Badge, type Tone } from "./basics.tsx";
import { DeleteButton } from "./delete-button.tsx";

interface HeadingProps {
  page: ObjectDetails;
  badge: { tone: Tone; status: string; why: string | undefined } | undefined;
  /** A button that does what the badge's explanation advises. */
  remedy?: ComponentChildren;
  facts: readonly (string | undefined)[];
  /** The actions other than Delete, which every object has. */
  children?: ComponentChildren;
}

export function ObjectHeading({ page, badge, remedy, facts, children }: HeadingProps) {
  const { target, owner, createdAtMs } = page;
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
          <p class="quiet">{[...facts, `${ageOf(createdAtMs)} old`].filter(Boolean).join("  ·  ")}</p>
        </div>
        <div class="row">
          {children}
          <DeleteButton {...page} />
        </div>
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
