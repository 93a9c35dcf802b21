// Text that is safe to show on a terminal, or to hand to a shell.
import { messageOf, StatusError, UserError } from "../model/meta/errors.ts";

/** Escapes control characters, so that an escape sequence in a user's text cannot reach the terminal. */
export function printable(text: string): string {
  return text.replace(
    /(?!\n)[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** Also escapes line feeds, so that a user's text cannot add a line of its own to a report. */
export const printableLine = (text: string) => printable(text).replaceAll("\n", "\\n");

/** Returns the message of a user's, API or system error. For a bug in Wherry it returns the stack, for a bug report. */
export function describeFailure(error: unknown): string {
  const isOrdinary = error instanceof UserError || error instanceof StatusError;
  return error instanceof Error && !isOrdinary && !("code" in error) ? String(error.stack) : messageOf(error);
}

export function shellQuoted(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}
