/** One write in the chain that led to an object. */
export interface ExplainedWrite {
  /** In cluster time. */
  readonly time: string;
  /** Such as "alice changed deployment/web". */
  readonly summary: string;
  readonly reason?: string | undefined;
  readonly fields: readonly string[];
  /** The `auditID` of its request. */
  readonly requestId?: string | undefined;
}

/** The answer to `wherry why`. */
export interface Explanation {
  /** Oldest first. */
  readonly writes: readonly ExplainedWrite[];
  /** False if some writes are no longer remembered, or the chain was too long to follow to its end. */
  readonly isComplete: boolean;
  /** How many of the object's own earlier changes are left out. */
  readonly omitted: number;
  /** The object's state, and what it waits for. */
  readonly now: string;
}
