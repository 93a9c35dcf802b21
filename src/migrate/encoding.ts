// Turns migrated text back into bytes, so that every line that did not change keeps the bytes that it had.
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { decodeText } from "../wire/text.ts";

const REPLACEMENT_CHARACTER = "\ufffd";

const linesOf = (text: string) => text.split(/(?<=\n)/);

/**
 * Encodes `text` in the encoding of `original`, with its byte order mark. Returns undefined if that would lose bytes
 * that `original` holds and that are not valid in its encoding.
 */
export function encodeLike(original: Buffer, text: string): Buffer | undefined {
  const encoding = getBOMEncoding(original);
  const mark = encoding ? "\ufeff" : "";
  const before = mark + decodeText(original);
  if (!encoding || encoding === "utf-8") return encodeUtf8(original, before, mark + text);
  const encode = (source: string) => {
    const bytes = Buffer.from(source, "utf16le");
    return encoding === "utf-16be" ? bytes.swap16() : bytes;
  };
  return encode(before).equals(original) ? encode(mark + text) : undefined;
}

/** A line with invalid bytes, such as a comment typed in Latin-1, is copied from `original`, so it must be unchanged. */
function encodeUtf8(original: Buffer, before: string, after: string): Buffer | undefined {
  if (!before.includes(REPLACEMENT_CHARACTER)) return Buffer.from(after);
  // Latin-1 has one character for each byte, so these lines hold the file's exact bytes.
  const byteLines = linesOf(original.toString("latin1"));
  const toCopy = linesOf(before).flatMap((line, index) =>
    line.includes(REPLACEMENT_CHARACTER) ? { line, bytes: Buffer.from(byteLines[index] ?? "", "latin1") } : [],
  );
  const lines: Buffer[] = [];
  let copied = 0;
  for (const line of linesOf(after)) {
    const next = toCopy[copied];
    if (line === next?.line) {
      lines.push(next.bytes);
      copied++;
    } else if (line.includes(REPLACEMENT_CHARACTER)) return undefined;
    else lines.push(Buffer.from(line));
  }
  return copied === toCopy.length ? Buffer.concat(lines) : undefined;
}
