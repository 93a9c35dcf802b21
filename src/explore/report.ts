// What an exploration reports. `-o json` prints it as it is.

export const faultTypes = ["crash", "lost-reply", "conflict", "lag", "missed", "stale"] as const;

export type FaultType = (typeof faultTypes)[number];

export interface ObjectReference {
  readonly kind: string;
  readonly namespace: string | undefined;
  readonly name: string;
}

export interface Difference {
  readonly type: "missing" | "extra" | "field" | "mismatch" | "created" | "deleted" | "replaced" | "restless" | "exits";
  /** In its name, `*` stands for a part that is random. */
  readonly object?: ObjectReference;
  readonly field?: string | undefined;
  readonly message: string;
}

/** A write of the operator's, or something that was done to it. */
export interface TimelineEntry {
  readonly step: number;
  readonly type: "write" | "fault";
  readonly message: string;
}

export interface Finding {
  readonly fault: FaultType;
  /** The fault, in a sentence. */
  readonly description: string;
  /** The step after which the run differed. 0 is the operator's start. */
  readonly step: number;
  readonly differences: readonly Difference[];
  readonly writes: readonly TimelineEntry[];
  /** The argument of `--replay`. */
  readonly id: string;
}

export interface Report {
  /** All runs that ended: fault-free ones, those with a fault, and replays. */
  readonly runs: number;
  readonly findings: readonly Finding[];
  readonly faults: {
    readonly planned: number;
    /** The faults that struck in a run that was judged. */
    readonly tried: number;
    /** The run did not come to the point of these faults. */
    readonly notReached: number;
    /** The time budget left no room to try these, or to replay them. */
    readonly skipped: number;
    /** These led to a difference that a replay did not repeat. */
    readonly unconfirmed: number;
  };
}
