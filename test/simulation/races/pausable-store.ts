import type { Clock } from "../../../src/model/interfaces/clock.ts";
import type { Random } from "../../../src/model/interfaces/random.ts";
import type { Store } from "../../../src/store/store.ts";

const LATENCY_MAX_MS = 40;

/**
 * One server's connection to a shared store. While it is paused nothing passes in either direction, and what was sent
 * before arrives afterwards, as when a process is stopped with writes in its socket.
 */
export function pausableStore(shared: Store, clock: Clock, random: Random) {
  let waiting: (() => void)[] | undefined;
  let nextPause: { writes: number; durationMs: number } | undefined;
  let hasLatency = false;
  const whenRunning = (work: () => void) => (waiting ? waiting.push(work) : work());
  const trip = () =>
    new Promise<void>((resolve) => {
      const latencyMs = hasLatency ? random.below(LATENCY_MAX_MS) : 0;
      clock.at(clock.now() + latencyMs, () => whenRunning(resolve));
    });

  function pauseFor(durationMs: number): void {
    const held: (() => void)[] = [];
    waiting = held;
    clock.at(clock.now() + durationMs, () => {
      waiting = undefined;
      for (const work of held) work();
    });
  }

  const store: Store = {
    write(...call) {
      if (!waiting && nextPause && nextPause.writes-- === 0) pauseFor(nextPause.durationMs);
      return trip().then(() => shared.write(...call));
    },
    barrier: () => (waiting ? trip().then(() => shared.barrier()) : shared.barrier()),
    follow: (listener) => shared.follow((entry) => whenRunning(() => listener(entry))),
    snapshot: () => shared.snapshot(),
    load: (snapshot) => shared.load(snapshot),
    close: async () => {},
  };

  return {
    store,
    /** A server cannot start or stop with latency, since nobody winds the clock meanwhile. */
    setLatency(isOn: boolean) {
      hasLatency = isOn;
    },
    /** Pauses with a write on its way, after letting so many through. */
    pauseAfter(writes: number, durationMs: number) {
      nextPause = { writes, durationMs };
    },
  };
}
