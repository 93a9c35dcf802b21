const SHORTENED_WARNING_LENGTH = 256;
const WARNINGS_LENGTH_MAX = 4_096;

/** Warnings that are too long together are each shortened, and the last are dropped. */
function fitted(warnings: readonly string[]): readonly string[] {
  if (warnings.join("").length <= WARNINGS_LENGTH_MAX) return warnings;
  let length = 0;
  return warnings
    .map((warning) => warning.slice(0, SHORTENED_WARNING_LENGTH))
    .filter((warning) => {
      const hasRoom = length < WARNINGS_LENGTH_MAX;
      length += warning.length;
      return hasRoom;
    });
}

/** Warnings quote users' text. A header holds bytes, and no control characters. */
export function warningHeaders(warnings: readonly string[]): string[] {
  return fitted(warnings)
    .map((warning) => warning.replace(/\p{Cc}/gu, " ").replace(/["\\]/g, "\\$&"))
    .map((text) => `299 - "${Buffer.from(text).toString("latin1")}"`);
}
