import { events } from "../../model/generated/resources.ts";
import type { Event } from "../../model/generated/types.ts";
import { compareText } from "../../model/values/json.ts";
import { formatTime, timeOf } from "../../model/values/time.ts";
import { isolated, remove } from "../runner/actions.ts";
import { type Controller, type Decision, type Observation, trigger } from "../runner/controller.ts";

const LIFETIME_MS = 3_600_000;
/** Sweeps are this far apart at least, so an event may outlive its hour by as much. */
const SWEEP_INTERVAL_MS = 60_000;
const EVENTS_MAX = 20_000;
const EVENTS_AFTER_TRIM = 18_000;

/** As text, which for canonical times sorts as they do, and is far cheaper than parsing each at every sweep. */
function lastSeen({ metadata: { creationTimestamp }, lastTimestamp, series }: Event): string {
  const latest = series?.lastObservedTime ?? lastTimestamp;
  return latest && latest > creationTimestamp ? latest : creationTimestamp;
}

function sweep(_key: string, { view, nowMs }: Observation): Decision {
  const all = view.all(events);
  const surplus = all.length > EVENTS_MAX ? all.length - EVENTS_AFTER_TRIM : 0;
  if (surplus > 0) all.sort((a, b) => compareText(lastSeen(a), lastSeen(b)));
  const cutOff = formatTime(nowMs - LIFETIME_MS);
  const doomed: Event[] = [];
  // An event made from now on expires no sooner than a lifetime from now.
  let oldestKept = formatTime(nowMs);
  for (const event of all) {
    if (event.metadata.creationTimestamp > oldestKept && doomed.length >= surplus) continue;
    const seen = lastSeen(event);
    if (doomed.length < surplus || seen <= cutOff) doomed.push(event);
    else if (seen < oldestKept) oldestKept = seen;
  }
  return {
    reason: surplus > 0 ? `the cluster has more than ${EVENTS_MAX} events` : "the event was last seen an hour ago",
    steps: [doomed.map((event) => isolated(event, [remove(events, event)]))],
    wakeAtMs: Math.max(timeOf(oldestKept) + LIFETIME_MS, nowMs + SWEEP_INTERVAL_MS),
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
