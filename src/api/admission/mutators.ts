// The order in which mutating policies and webhooks run, and run again.

import type { KubeObject } from "../../model/meta/object.ts";
import { deepEqual } from "../../model/values/json.ts";
import type { Context } from "../context.ts";
import type { AdmissionChain } from "./chain.ts";
import type { Admission, AdmissionPlugin } from "./plugin.ts";

/** A mutating webhook, or a mutating policy with one binding and one parameter. */
export interface Mutator {
  /** Whose changes make it run a second time: anybody's, only those of others, or nobody's. */
  readonly reinvokedBy: "anybody" | "others" | "nobody";
  /** Gives the object as it leaves it, or nothing if it passed the request over. */
  mutate(admission: Admission): Promise<{ readonly object: KubeObject | undefined } | undefined>;
}

/** The mutating policies, or the mutating webhooks. */
export interface MutatorSource {
  concerns(admission: Admission, context: Context): boolean;
  /** Hands each mutator to `run`, in order. Throws to refuse the request. */
  offer(admission: Admission, context: Context, run: (mutator: Mutator) => Promise<void>): Promise<void>;
}

/**
 * Mutators run in turn. If any changes the object, the built-in plugins run again, and then each mutator that asks
 * for reinvocation and has not seen the object as it now is.
 */
async function mutate(sources: readonly MutatorSource[], builtIn: AdmissionChain, first: Admission, context: Context) {
  let admission = { ...first, object: first.object && first.normalize(first.object) };
  let changes = 0;
  const accept = (object: KubeObject | undefined) => {
    if (!deepEqual(object, admission.object)) changes++;
    admission = { ...admission, object };
  };
  const changesSeen = new Map<Mutator, number>();
  const run = async (mutator: Mutator) => {
    const before = changes;
    const result = await mutator.mutate(admission);
    if (!result) return;
    accept(result.object);
    if (mutator.reinvokedBy !== "nobody") changesSeen.set(mutator, mutator.reinvokedBy === "others" ? changes : before);
  };
  for (const source of sources) await source.offer(admission, context, run);
  if (changes === 0) return undefined;
  accept(await builtIn.mutate(admission, context));
  for (const [mutator, seen] of [...changesSeen]) if (seen < changes) await run(mutator);
  return admission.object;
}

export function mutators(sources: readonly MutatorSource[], builtIn: AdmissionChain): AdmissionPlugin {
  return {
    mutate(admission, context) {
      const isConcerned = sources.some((source) => source.concerns(admission, context));
      return isConcerned ? mutate(sources, builtIn, admission, context) : undefined;
    },
  };
}
