import { messageOf, StatusError, UserError } from "../model/meta/errors.ts";
import type { ReportError } from "../model/telemetry/report-error.ts";

/** Names, messages and paths come from users, and an escape sequence in one must not reach the terminal. */
export function printable(text: string): string {
  return text.replace(
    /(?!\n)[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** As `printable`, for one line of a report: a line feed in a user's text must not pass for the start of the next. */
export const printableLine = (text: string) => printable(text).replaceAll("\n", "\\n");

export function printError(message: string): void {
  process.stderr.write(`wherry: ${printable(message)}\n`);
}

/** A user's mistake and a refusal by the API or the system are ordinary. For a fault of ours, the stack helps to report it. */
export function describeFailure(error: unknown): string {
  const isOrdinary = error instanceof UserError || error instanceof StatusError;
  return error instanceof Error && !isOrdinary && !("code" in error) ? String(error.stack) : messageOf(error);
}

export const reportError: ReportError = (context, error) => printError(`${context}: ${describeFailure(error)}`);

export function passedOver(count: number): string {
  return `passed over ${count} ${count === 1 ? "file that is no manifest" : "files that are no manifests"}`;
}

export function shellQuoted(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}
