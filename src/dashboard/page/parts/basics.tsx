import type { ComponentChildren } from "preact";
import { formatAge } from "../../../model/values/time.ts";
import type { PodDisplayState } from "../../../workloads/pod-status.ts";
import type { WorkloadState } from "../../../workloads/status.ts";
import { pageState } from "../store.ts";

export type Tone = WorkloadState | PodDisplayState;

/** Each state has a symbol, so that it does not depend on colour alone. */
export const marks: Readonly<Record<Tone, string>> = {
  healthy: "✓",
  ready: "✓",
  complete: "■",
  done: "■",
  progressing: "◐",
  starting: "◐",
  paused: "‖",
  stuck: "!",
  failing: "!",
  failed: "✕",
  terminating: "↓",
};

const REVISION_COLOURS = 5;
export const colourOf = (revision: number) => `colour-${Math.max(revision - 1, 0) % REVISION_COLOURS}`;

export const ageOf = (atMs: number) => formatAge(Math.max(pageState.nowMs - atMs, 0));

export function Badge({ tone, children }: { tone: Tone; children: ComponentChildren }) {
  return (
    <span class={`badge ${tone}`}>
      <span aria-hidden="true">{marks[tone]}</span>
      {children}
    </span>
  );
}

export function Card(props: { title: ComponentChildren; aside?: ComponentChildren; children: ComponentChildren }) {
  return (
    <section class="card" tabIndex={-1}>
      <header>
        <h2>{props.title}</h2>
        <div class="row">{props.aside}</div>
      </header>
      {props.children}
    </section>
  );
}

export function Empty({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <section class="card empty">
      <h2>{title}</h2>
      {children}
    </section>
  );
}

export function Select(props: { label: string; value: string; options: readonly string[]; onPick(to: string): void }) {
  return (
    <select aria-label={props.label} value={props.value} onChange={(event) => props.onPick(event.currentTarget.value)}>
      {props.options.map((option) => (
        <option key={option}>{option}</option>
      ))}
    </select>
  );
}

export function ErrorMessage({ text }: { text: string }) {
  if (!text) return null;
  return (
    <p class="callout failed" role="alert">
      {text}
    </p>
  );
}

export function Caveat({ text }: { text: string | undefined }) {
  return text ? <p class="callout paused">{text}</p> : null;
}

export function Pairs({ pairs }: { pairs: readonly (readonly [string, string])[] }) {
  return (
    <dl>
      {pairs.flatMap(([key, value]) => [<dt key={`key ${key}`}>{key}</dt>, <dd key={`value ${key}`}>{value}</dd>])}
    </dl>
  );
}

/** The title of a view that is not about one object. Its children are the view's filters. */
export function ViewHeading(props: { title: string; summary: string; children?: ComponentChildren }) {
  return (
    <header class="heading">
      <div>
        <h1>{props.title}</h1>
        <p class="quiet">{props.summary}</p>
      </div>
      {props.children && <div class="row filters">{props.children}</div>}
    </header>
  );
}
