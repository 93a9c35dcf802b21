import { setMaxListeners } from "node:events";
import { UserError } from "../model/meta/errors.ts";
import { formatDuration } from "../model/values/time.ts";
import { Exploration, type ExplorationOptions } from "./exploration.ts";
import { MARGIN, QuietTooShort } from "./pacing.ts";
import type { Report } from "./report.ts";
import { createOrigin, type OriginOptions } from "./run/origin.ts";
import type { Scenario } from "./run/run.ts";

export interface ExploreOptions
  extends OriginOptions,
    ExplorationOptions,
    Pick<Scenario, "steps" | "command" | "ignored" | "quietMs" | "signal"> {
  readonly budgetMs: number;
}

/** Finds the faults under which an operator ends up otherwise than without them. It stops early when `signal` aborts. */
export async function explore(options: ExploreOptions): Promise<Report> {
  const { steps, command, ignored, budgetMs, onNote } = options;
  const stopping = new AbortController();
  const { signal } = stopping;
  setMaxListeners(0, signal);
  const timer = setTimeout(() => stopping.abort(), budgetMs);
  options.signal.addEventListener("abort", () => stopping.abort(), stopping);
  try {
    options.signal.throwIfAborted();
    const origin = await createOrigin(options);
    for (let { quietMs } = options; ; ) {
      try {
        return await new Exploration({ origin, steps, command, ignored, quietMs, signal }, options).run();
      } catch (error) {
        if (!(error instanceof QuietTooShort)) throw error;
        quietMs = Math.ceil((MARGIN * error.pauseMs) / 1000) * 1000;
        const [quiet, pause] = [quietMs, Math.round(error.pauseMs / 100) * 100].map(formatDuration);
        onNote(`starting again with --quiet-after ${quiet}, because the operator went on after a silence of ${pause}`);
      }
    }
  } catch (error) {
    if (!signal.aborted || options.signal.aborted) throw error;
    throw new UserError(`the runs without a fault took all of the --budget of ${formatDuration(budgetMs)}`);
  } finally {
    clearTimeout(timer);
    stopping.abort();
  }
}
