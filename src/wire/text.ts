/** A user's file as text, with no byte order mark. Windows PowerShell's `>` writes UTF-16, which has one. */
export function decodeText(bytes: Buffer): string {
  const mark = bytes.toString("hex", 0, 2);
  if (mark !== "fffe" && mark !== "feff") return bytes.toString().replace(/^\ufeff/, "");
  const units = Buffer.from(bytes.subarray(2, bytes.length & ~1));
  return (mark === "feff" ? units.swap16() : units).toString("utf16le");
}
