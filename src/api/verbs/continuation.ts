// The `continue` tokens of paged lists.
import type { Status } from "../../model/generated/types.ts";
import { badRequest, StatusError } from "../../model/meta/errors.ts";

/** Upstream compacts its history at this interval, so a client cannot count on a token for longer. */
const TOKEN_LIFE_MS = 300_000;

/** Where a paged list goes on: the same snapshot, after this key. */
export interface Position {
  /** Zero takes a new snapshot. */
  readonly revision: number;
  /** When the snapshot was taken. */
  readonly sinceMs: number;
  readonly after: string;
}

export function decodePosition(token: string): Position {
  const [, revision, sinceMs, after = ""] =
    /^(\d+) (-?\d+) (.+)$/s.exec(Buffer.from(token, "base64url").toString()) ?? [];
  if (!revision) throw badRequest("invalid continue token: continue key is not valid");
  return { revision: Number(revision), sinceMs: Number(sinceMs), after };
}

export function encodePosition({ revision, sinceMs, after }: Position): string {
  return Buffer.from(`${revision} ${Math.floor(sinceMs)} ${after}`).toString("base64url");
}

export const hasExpired = ({ sinceMs }: Position, nowMs: number) => nowMs - sinceMs > TOKEN_LIFE_MS;

const advice = [
  "The provided continue parameter is too old to display a consistent list result.",
  "You can start a new list without the continue parameter, or use the continue token in this response to retrieve the remainder of the results.",
  "Continuing with the provided token results in an inconsistent list - objects that were created, modified, or deleted between the time the first chunk was returned and now may show up in the list.",
].join(" ");

/** A 410 that offers a token for the rest of the list, as it is now. */
export class ExpiredContinuation extends StatusError {
  readonly #token: string;

  constructor({ after }: Position) {
    super(410, "Expired", advice);
    this.#token = encodePosition({ revision: 0, sinceMs: 0, after });
  }

  override get status(): Status {
    return { ...super.status, metadata: { continue: this.#token } };
  }
}
