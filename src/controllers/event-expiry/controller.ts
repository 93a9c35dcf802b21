import { events } from "../../model/generated/resources.ts";
import type { Event } from "../../model/generated/types.ts";
import { timeOf } from "../../model/time.ts";
import { remove } from "../runner/actions.ts";
import { type Controller, type Decision, type Observation, trigger } from "../runner/controller.ts";

const LIFETIME_MS = 3_600_000;
/** Sweeps are this far apart at least, so an event may outlive its hour by as much. */
const SWEEP_INTERVAL_MS = 60_000;
const EVENTS_MAX = 20_000;
const EVENTS_AFTER_TRIM = 18_000;

function lastSeenMs({ metadata, lastTimestamp, series }: Event): number {
  return Math.max(timeOf(metadata.creationTimestamp), timeOf(lastTimestamp), timeOf(series?.lastObservedTime));
}

function sweep(_key: string, { view, nowMs }: Observation): Decision {
  const byAge = view
    .all(events)
    .map((event) => ({ event, expiresAtMs: lastSeenMs(event) + LIFETIME_MS }))
    .sort((a, b) => a.expiresAtMs - b.expiresAtMs);
  const surplus = byAge.length > EVENTS_MAX ? byAge.length - EVENTS_AFTER_TRIM : 0;
  const doomed = byAge.filter(({ expiresAtMs }, index) => index < surplus || expiresAtMs <= nowMs);
  // An event made from now on expires no sooner than a lifetime from now.
  const nextMs = Math.min(byAge[doomed.length]?.expiresAtMs ?? Number.POSITIVE_INFINITY, nowMs + LIFETIME_MS);
  return {
    steps: [doomed.map(({ event }) => remove(events, event))],
    wakeAtMs: Math.max(nextMs, nowMs + SWEEP_INTERVAL_MS),
  };
}

/** Upstream leaves this to etcd's leases. Here it also keeps a busy cluster's events from filling memory. */
export function eventExpiryController(): Controller {
  let hasBegun = false;
  const wake = trigger(events, (_change, view) => {
    // Once begun, each sweep books the next.
    const isDue = !hasBegun || view.size(events) > EVENTS_MAX;
    hasBegun = true;
    return isDue ? [""] : undefined;
  });
  return { name: "event-expiry", component: "event-expiry-controller", triggers: [wake], decide: sweep };
}
