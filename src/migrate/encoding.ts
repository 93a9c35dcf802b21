import { isUtf8 } from "node:buffer";

/** Text, and the way back to the very bytes that it came from. A byte order mark stays in the text. */
export function decode(bytes: Buffer): { text: string; encode(text: string): Buffer } {
  const mark = bytes.length % 2 === 0 ? bytes.toString("hex", 0, 2) : "";
  if (mark === "feff") {
    const text = Buffer.from(bytes).swap16().toString("utf16le");
    return { text, encode: (each) => Buffer.from(each, "utf16le").swap16() };
  }
  // Latin-1 gives every byte back, whatever code page a comment was typed in.
  const encoding = mark === "fffe" ? "utf16le" : isUtf8(bytes) ? "utf8" : "latin1";
  return { text: bytes.toString(encoding), encode: (each) => Buffer.from(each, encoding) };
}
