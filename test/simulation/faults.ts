// A client whose writes fail and whose watches lag, as they do between a controller and a busy server.
import type { Client } from "../../src/model/interfaces/client.ts";
import type { Clock } from "../../src/model/interfaces/clock.ts";
import type { Random } from "../../src/model/interfaces/random.ts";
import { conflict, internalError } from "../../src/model/meta/errors.ts";
import type { Resource } from "../../src/model/meta/resource.ts";

/** The chance of each fault, in percent. */
export interface FaultRates {
  conflicts: number;
  /** The chance that a write succeeds, but its caller is told that it failed. */
  lostReplies: number;
  lateEvents: number;
}

const LATENESS_MAX_MS = 4_000;
/**
 * Work takes no virtual time, so lateness is bounded in writes too. Otherwise a set that has not heard of its own
 * deletion would make pods for the garbage collector to delete, for ever, within one instant.
 */
const LATENESS_MAX_WRITES = 200;

/**
 * Wraps a client in faults. Once `running` aborts nothing gets through, as if the process had been killed in mid-pass.
 */
export function unreliable(
  client: Client,
  faultRates: FaultRates,
  clock: Clock,
  random: Random,
  running: AbortSignal,
): Client {
  const happens = (percent: number) => random.below(100) < percent;
  const releases: (() => void)[] = [];
  let writes = 0;

  async function write<T>(resource: Resource, send: () => Promise<T>): Promise<T> {
    if (++writes % LATENESS_MAX_WRITES === 0) for (const release of releases) clock.defer(release);
    if (running.aborted || happens(faultRates.conflicts)) throw conflict(resource, "injected");
    const result = await send();
    if (happens(faultRates.lostReplies)) throw internalError("injected");
    return result;
  }

  const wrap = (client: Client): Client => ({
    because: (cause) => wrap(client.because(cause)),
    discover: () => client.discover(),
    get: (...call) => client.get(...call),
    list: (...call) => client.list(...call),
    create: (...call) => write(call[0], () => client.create(...call)),
    update: (...call) => write(call[0], () => client.update(...call)),
    patch: (...call) => write(call[0], () => client.patch(...call)),
    delete: (...call) => write(call[0], () => client.delete(...call)),
    subresource: (...call) => write(call[1], () => client.subresource(...call)),
    watch(resource, options, onEvent) {
      // A late event holds back those behind it: one watch keeps its order, while different kinds drift apart.
      const held: Parameters<typeof onEvent>[0][] = [];
      const release = () => {
        for (const event of held.splice(0)) if (!running.aborted) onEvent(event);
      };
      releases.push(release);
      return client.watch(resource, options, (event) => {
        if (held.push(event) > 1) return;
        if (happens(faultRates.lateEvents)) clock.at(clock.now() + random.below(LATENESS_MAX_MS), release);
        else release();
      });
    },
  });
  return wrap(client);
}
