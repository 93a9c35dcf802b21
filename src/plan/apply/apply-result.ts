import type { StatusError } from "../../model/meta/errors.ts";
import type { KubeObject } from "../../model/meta/object.ts";
import type { Path } from "../../model/schema/decode-error.ts";
import { lastAppliedOf } from "../../patch/last-applied.ts";
import { type Difference, differencesOf } from "../diff/differences.ts";
import type { ObjectPlan } from "../report/report.ts";
import type { State } from "../sandbox/state.ts";
import type { Item } from "./desired-object.ts";
import type { Mode } from "./modes.ts";

export type Refusal =
  | { readonly type: "removed" }
  | { readonly type: "unserved" }
  | { readonly type: "mistakes"; readonly mistakes: readonly { path: Path; problem: string; hint?: string }[] }
  | { readonly type: "server"; readonly error: StatusError };

/** What came of one object. For a rejected one, `differences` are those that it asked for. */
export interface Attempt {
  readonly item: Item;
  readonly action: ObjectPlan["action"];
  readonly differences: readonly Difference[];
  /** As it was before this write. */
  readonly live?: KubeObject | undefined;
  /** As it was stored by this write, before any controller saw it. */
  readonly stored?: KubeObject | undefined;
  readonly refusal?: Refusal;
  readonly warnings?: readonly string[];
  /** Fields that are newer than the copy's API, and were left out. */
  readonly ignored?: readonly Path[];
  /** For a hook, which may be gone by the end: the cluster when it had run. */
  readonly ended?: State;
}

export function effectOf(live: KubeObject | undefined, stored: KubeObject, mode: Mode) {
  const differences = live ? differencesOf(live, stored) : [];
  // kubectl also writes when only its record of the manifest changes.
  const isRecordNew = mode === "client" && live !== undefined && lastAppliedOf(live) !== lastAppliedOf(stored);
  const action = !live ? "create" : differences.length > 0 || isRecordNew ? "update" : "unchanged";
  return { action, differences, live, stored } as const;
}

/** An object that the manifests hold twice is applied twice, and told once: from its first state to its last. */
export function withoutRepeats(attempts: readonly Attempt[], mode: Mode): Attempt[] {
  const byObject = new Map<string | Attempt, Attempt>();
  for (const attempt of attempts) {
    const { stored } = attempt;
    const key = stored?.metadata.uid ?? attempt;
    const first = byObject.get(key);
    byObject.set(key, first && stored ? { ...attempt, ...effectOf(first.live, stored, mode) } : attempt);
  }
  return [...byObject.values()];
}
