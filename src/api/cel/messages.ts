import type { Outcome } from "./index.ts";

const MESSAGE_BYTES_MAX = 5 * 1024;

/** What a `messageExpression` came to, if that is fit to show: one line, neither empty nor huge. */
export function messageFrom({ value }: Outcome): string | undefined {
  const text = typeof value === "string" ? value.trim() : "";
  return text && !text.includes("\n") && Buffer.byteLength(text) <= MESSAGE_BYTES_MAX ? text : undefined;
}
