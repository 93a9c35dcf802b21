import { backoffMs, sleep } from "../model/interfaces/clock.ts";
import type { Environment } from "../model/interfaces/environment.ts";
import { isOutOfSpace, UserError } from "../model/meta/errors.ts";

const RETRY_FIRST_MS = 500;
const RETRY_MAX_MS = 10_000;

/**
 * Runs a step of start-up that writes and can be repeated. If the store is full, the step is put off until there is room,
 * because a full store must still serve reads and deletes.
 */
export async function nowOrWhenRoom(
  context: string,
  environment: Environment,
  step: () => Promise<unknown>,
): Promise<void> {
  const { clock, signal, reportError } = environment;
  async function isDone(): Promise<boolean> {
    try {
      await step();
      return true;
    } catch (error) {
      if (isOutOfSpace(error)) return false;
      throw error;
    }
  }
  async function keepTrying(): Promise<void> {
    for (let failures = 1; ; failures++) {
      await sleep(clock, backoffMs(failures, RETRY_FIRST_MS, RETRY_MAX_MS), signal);
      // An outage while room is being made must not end the attempts.
      if (signal.aborted || (await isDone().catch((error) => signal.aborted || reportError(context, error)))) return;
    }
  }

  if (await isDone()) return;
  reportError(context, new UserError("the store is full, so this waits until there is room"));
  void keepTrying();
}
