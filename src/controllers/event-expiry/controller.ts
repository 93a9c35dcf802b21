import { HEAP_BUDGET_BYTES } from "../../heap/budget.ts";
import { events } from "../../model/generated/resources.ts";
import type { Event } from "../../model/generated/types.ts";
import { compareText } from "../../model/values/json.ts";
import { formatTime, timeOf } from "../../model/values/time.ts";
import { because, isolated, remove } from "../runner/actions.ts";
import { type Controller, type Decision, type Observation, trigger } from "../runner/controller.ts";
import { subjectOf } from "../runner/reasons.ts";

const LIFETIME_MS = 3_600_000;
/** The least time between sweeps. An event may outlive its hour by this much. */
const SWEEP_INTERVAL_MS = 60_000;
/** An event takes about 2.5 KB. In a small heap they get a tenth of the budget, so as not to crowd out users' objects. */
const EVENTS_MAX = Math.min(20_000, Math.floor(HEAP_BUDGET_BYTES / 25_000));
const EVENTS_AFTER_TRIM = Math.floor(EVENTS_MAX * 0.9);

/** When an event was last seen. Canonical timestamps sort as text, which is far cheaper than parsing them. */
function lastSeen({ metadata: { creationTimestamp }, lastTimestamp, series }: Event): string {
  const latest = series?.lastObservedTime ?? lastTimestamp;
  return latest && latest > creationTimestamp ? latest : creationTimestamp;
}

function sweep(_key: string, { view, nowMs }: Observation): Decision {
  const all = view.all(events);
  const surplus = all.length > EVENTS_MAX ? all.length - EVENTS_AFTER_TRIM : 0;
  if (surplus > 0) all.sort((a, b) => compareText(lastSeen(a), lastSeen(b)));
  const cutOff = formatTime(nowMs - LIFETIME_MS);
  const targets: Event[] = [];
  // An event made from now on expires no sooner than a lifetime from now.
  let oldestKept = formatTime(nowMs);
  for (const event of all) {
    if (event.metadata.creationTimestamp > oldestKept && targets.length >= surplus) continue;
    const seen = lastSeen(event);
    if (targets.length < surplus || seen <= cutOff) targets.push(event);
    else if (seen < oldestKept) oldestKept = seen;
  }
  const reason = surplus > 0 ? `the cluster has more than ${EVENTS_MAX} events` : "the event was last seen an hour ago";
  const expire = (event: Event) =>
    because({ reason, subject: subjectOf(events, event) }, isolated(event, [remove(events, event)]));
  return {
    reason,
    steps: [targets.map(expire)],
    wakeAtMs: Math.max(timeOf(oldestKept) + LIFETIME_MS, nowMs + SWEEP_INTERVAL_MS),
  };
}

/**
 * Deletes events after an hour, as etcd's leases do upstream, and caps their number so that they cannot fill memory.
 */
export function eventExpiryController(): Controller {
  let hasSwept = false;
  const wake = trigger(events, (_change, view) => {
    // After the first sweep, each sweep schedules the next, so only too many events need to wake the controller.
    const isDue = !hasSwept || view.size(events) > EVENTS_MAX;
    hasSwept = true;
    return isDue ? [""] : undefined;
  });
  return { name: "event-expiry", component: "event-expiry-controller", triggers: [wake], decide: sweep };
}
