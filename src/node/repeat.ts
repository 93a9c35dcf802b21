import { sleep } from "../model/interfaces/clock.ts";
import type { Environment } from "../model/interfaces/environment.ts";

/** Does the work now and after each pause, until the node stops. A run of failures is reported once. */
export function repeat(
  { clock, signal, reportError }: Environment,
  name: string,
  pauseMs: number,
  work: () => Promise<void>,
): void {
  void (async () => {
    for (let isFailing = false; !signal.aborted; await sleep(clock, pauseMs, signal)) {
      try {
        await work();
        isFailing = false;
      } catch (error) {
        if (!isFailing && !signal.aborted) reportError(name, error);
        isFailing = true;
      }
    }
  })();
}
