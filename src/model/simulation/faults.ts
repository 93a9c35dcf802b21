export const faultCodes = [403, 409, 410, 429, 500, 503] as const;
export const faultNames = ["crash", "lost-reply", "conflict", "drop", "lag", "missed", "stale"] as const;

export type FaultCode = (typeof faultCodes)[number];

export interface Fault {
  /**
   * The status code to fail with, or one of these:
   *
   * - `crash` commits a write, and fails it and every later request of its sender until the fault is cleared.
   * - `lost-reply` commits a write, and answers with a 500.
   * - `conflict` gives an object a new revision just before a write that names its `resourceVersion`.
   * - `drop` ends the open watches.
   * - `lag` holds the events of watches back until the fault is cleared.
   * - `missed` discards those events. When the fault is cleared, the watches end with a 410.
   * - `stale` serves lists that accept any revision at `resourceVersion`, and holds their watches back as `lag` does.
   */
  readonly error?: FaultCode | (typeof faultNames)[number];
  /** How long a request waits before it is served or failed, in real time: `"200ms"`, or milliseconds. */
  readonly delay?: string | number;
  readonly verb?: "get" | "list" | "watch" | "create" | "update" | "patch" | "delete" | "deletecollection";
  readonly kind?: string;
  /** The API version picks the group if two groups have the kind. The fault applies to all versions of that group. */
  readonly apiVersion?: string;
  /** Without a subresource, only requests for the object itself fail. */
  readonly subresource?: string;
  readonly namespace?: string;
  readonly name?: string;
  /** The sender, named as in `Write.author`. Without an author, anyone's requests fail. */
  readonly author?: string;
  /** The first matching request that fails, counted from 1. */
  readonly nth?: number;
  /** How many requests fail. The default is 1, and `Infinity` is allowed. */
  readonly times?: number;
  /** For `stale`: the revision at which lists are served. */
  readonly resourceVersion?: string;
}

export interface InjectedFault {
  /** How many requests the fault has hit, watches it has ended, or events it has held back. */
  readonly hits: number;
  /** Resolves at the first hit. */
  readonly reached: Promise<void>;
  clear(): void;
}

/** A fault as `/sim/faults` lists it. */
export type ListedFault = Fault & { readonly id: number; readonly hits: number };
