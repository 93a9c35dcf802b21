import { messageOf, StatusError } from "../model/errors.ts";
import type { ReportError } from "../model/log.ts";

/** Names, messages and paths come from users, and an escape sequence in one must not reach the terminal. */
export function printable(text: string): string {
  return text.replace(
    /(?!\n)[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

export function printError(message: string): void {
  process.stderr.write(`wherry: ${printable(message)}\n`);
}

/** A refusal by the API is an ordinary event. Anything else is a fault of ours, and its stack helps to report it. */
export const reportError: ReportError = (context, error) => {
  const isOurs = error instanceof Error && !(error instanceof StatusError) && !("code" in error);
  printError(`${context}: ${isOurs ? error.stack : messageOf(error)}`);
};

export function shellQuoted(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}
