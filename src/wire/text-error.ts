import { DecodeError } from "../model/schema/decode-error.ts";

/** A syntax error in JSON or YAML, with the offset at which reading stopped. */
export class TextError extends DecodeError {
  readonly offset: number;
  /** The message without a position, for callers that give their own. */
  readonly problem: string;

  constructor(problem: string, offset: number, message = problem) {
    super(message);
    this.problem = problem;
    this.offset = offset;
  }
}

/** Returns the number of the line that holds an offset. The first line is 1. */
export function lineAt(text: string, offset: number): number {
  let line = 1;
  for (let at = text.indexOf("\n"); at >= 0 && at < offset; at = text.indexOf("\n", at + 1)) line++;
  return line;
}
