import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";

/**
 * Decodes a user's file as kubectl does: as UTF-8, unless a byte order mark says UTF-16, which is what Windows
 * PowerShell's `>` writes. The mark is dropped, and invalid bytes become U+FFFD. This is WHATWG's "decode" algorithm.
 */
export const decodeText = (bytes: Uint8Array): string => legacyHookDecode(bytes);
