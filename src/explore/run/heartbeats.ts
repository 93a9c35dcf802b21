// Tells an operator's work from the writes that it makes at every pass, whether or not there is work.
import type { KubeObject } from "../../model/meta/object.ts";
import type { WriteRecord } from "../../model/telemetry/records.ts";
import type { Json } from "../../model/values/json.ts";
import { differingPaths, valueAt } from "../../model/values/paths.ts";
import { fieldNameOf } from "../outcome/fields.ts";
import type { IgnoredFields } from "../outcome/ignored-fields.ts";
import { withoutTimes } from "../outcome/times.ts";

/** Writes of nothing but the time are a loop, and no heartbeat, if they come closer together than this. */
const HEARTBEAT_MS_MIN = 100;
const bookkeeping: readonly unknown[] = ["resourceVersion", "generation", "managedFields"];

const timeless = (value: Json | undefined) => withoutTimes(JSON.stringify(value ?? null));

export function changedFields(previous: KubeObject, object: KubeObject): { field: string; isTime: boolean }[] {
  return differingPaths(previous, object)
    .filter((path) => path[0] !== "metadata" || !bookkeeping.includes(path[1]))
    .map((path) => ({
      field: fieldNameOf(object, path),
      isTime: timeless(valueAt(previous, path)) === timeless(valueAt(object, path)),
    }));
}

export class Heartbeats {
  readonly #ignored: IgnoredFields;
  readonly #writtenAtMs = new Map<string, number>();

  constructor(ignored: IgnoredFields) {
    this.#ignored = ignored;
  }

  /** Takes every write in turn, and returns whether it only renews times and changes ignored fields. */
  isHeartbeat({ object, previous, deleted, atMs }: WriteRecord): boolean {
    const isSpaced = atMs - (this.#writtenAtMs.get(object.metadata.uid) ?? 0) >= HEARTBEAT_MS_MIN;
    this.#writtenAtMs.set(object.metadata.uid, atMs);
    if (!previous || deleted) return false;
    return changedFields(previous, object).every(
      ({ field, isTime }) => (isTime && isSpaced) || this.#ignored.has(object.kind, field),
    );
  }
}
