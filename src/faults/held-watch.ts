import type { Watch } from "../api/verbs/watch.ts";
import { expired } from "../model/meta/errors.ts";
import type { ActiveFault } from "./active-fault.ts";

type Listener = Parameters<Watch["run"]>[0];

/** A watch that falls this far behind expires, as it would once the history had moved on. */
const HELD_EVENTS_MAX = 8_192;

/** Passes a watch's changes on, except while `holder` returns a fault. The objects that exist at its start always pass. */
export function holdable(watch: Watch, holder: () => ActiveFault | undefined): Watch {
  function run(onEvent: Listener, signal: AbortSignal): Promise<void> {
    const ending = new AbortController();
    const end = () => ending.abort();
    let held: { events: Parameters<Listener>[]; backlog: ReturnType<Watch["openBacklog"]> } | undefined;
    let hasExpired = false;

    function takeHeld(): Parameters<Listener>[] {
      const events = held?.events ?? [];
      held?.backlog.close();
      held = undefined;
      return events;
    }

    function expire(): void {
      hasExpired = true;
      takeHeld();
      end();
    }

    function release(): void {
      for (const event of takeHeld()) pass(...event);
    }

    const pass: Listener = (event, change) => {
      if (hasExpired) return;
      if (!held) {
        const fault = change && holder();
        if (!fault) return onEvent(event, change);
        held = { events: [], backlog: watch.openBacklog(expire) };
        fault.cleared.addEventListener("abort", fault.fault.error === "missed" ? expire : release, ending);
      }
      // A bookmark would let the client resume from beyond the events that it has not seen.
      if (!change) return;
      holder()?.hit();
      held.backlog.push(change);
      if (held.events.push([event, change]) > HELD_EVENTS_MAX) expire();
    };

    if (signal.aborted) end();
    signal.addEventListener("abort", end, ending);
    return watch
      .run(pass, ending.signal)
      .then(() => {
        if (hasExpired) throw expired("too old resource version");
      })
      .finally(() => {
        takeHeld();
        end();
      });
  }
  return { ...watch, run };
}
