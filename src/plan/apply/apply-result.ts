import type { StatusError } from "../../model/meta/errors.ts";
import type { KubeObject } from "../../model/meta/object.ts";
import type { UnservedApi } from "../../model/release/api-versions.ts";
import type { Path } from "../../model/schema/decode-error.ts";
import type { Json } from "../../model/values/json.ts";
import { lastAppliedOf } from "../../patch/last-applied.ts";
import { parseJson } from "../../wire/json.ts";
import type { Mode } from "../deployers/deployer.ts";
import { type Difference, differencesOf } from "../diff/differences.ts";
import { objectIdOf } from "../object-id.ts";
import type { ObjectPlan } from "../report/report.ts";
import type { SandboxState } from "../sandbox/state.ts";
import type { DesiredObject } from "./desired-object.ts";

export type Rejection =
  | { readonly type: "removed"; readonly api: UnservedApi }
  | { readonly type: "unserved" }
  | { readonly type: "no-definition" }
  | { readonly type: "unnamed" }
  | { readonly type: "pending"; readonly status: string }
  | { readonly type: "mistakes"; readonly mistakes: readonly { path: Path; problem: string; hint?: string }[] }
  | { readonly type: "server"; readonly error: StatusError };

/** The result of applying one object. If it was rejected, `differences` are those that it asked for. */
export interface SandboxApplyResult {
  readonly desired: DesiredObject;
  readonly action: ObjectPlan["action"];
  readonly differences: readonly Difference[];
  /** The object before this write. */
  readonly live?: KubeObject | undefined;
  /** The object as this write stored it, before any controller saw it. */
  readonly stored?: KubeObject | undefined;
  readonly rejection?: Rejection;
  /** What is wrong with the manifest, but was wrong with the earlier one too, and so does not stop the plan. */
  readonly tolerated?: Rejection | undefined;
  /** Whether the deployer deleted the object and created it again, because an immutable field changes. */
  readonly isRecreated?: boolean;
  /** A field that the server refuses for every value that the plan tried in place of a variable. */
  readonly unknownValue?: Path;
  readonly warnings?: readonly string[];
  /** Fields that are newer than the sandbox's API, and were left out. */
  readonly ignored?: readonly Path[];
  /** The sandbox just after a hook had run, because the hook may be deleted before the plan ends. */
  readonly stateAfterHook?: SandboxState;
}

/** The object's `objectIdOf`, with the name that the server gave it if the manifest has only `generateName`. */
export const resultIdOf = ({ desired, stored }: SandboxApplyResult) =>
  objectIdOf(desired.manifest.object, stored?.metadata ?? desired);

export function effectOf(live: KubeObject | undefined, stored: KubeObject, mode: Mode) {
  const differences = live ? differencesOf(live, stored) : [];
  // kubectl also reports an update when only the last-applied annotation changes.
  const isRecordNew = mode === "client" && live !== undefined && lastAppliedOf(live) !== lastAppliedOf(stored);
  const action = !live ? "create" : differences.length > 0 || isRecordNew ? "update" : "unchanged";
  return { action, differences, live, stored } as const;
}

/** The manifest that kubectl last applied to the object. */
export function lastAppliedObjectOf(live: KubeObject): Json | undefined {
  const text = lastAppliedOf(live);
  return text === undefined ? undefined : parseJson(text);
}
