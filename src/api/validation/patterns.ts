// Users' regular expressions, in Go's syntax and in linear time.
import { RE2JS, RE2JSException } from "re2js";

const CACHE_SIZE_MAX = 1_000;
const cache = new Map<string, RE2JS | string>();

/** Returns the compiled pattern, or what is wrong with it. */
export function compilePattern(source: string): RE2JS | string {
  let pattern = cache.get(source);
  if (pattern) return pattern;
  try {
    pattern = RE2JS.compile(source);
  } catch (error) {
    if (!(error instanceof RE2JSException)) throw error;
    pattern = error.message;
  }
  if (cache.size >= CACHE_SIZE_MAX) cache.clear();
  cache.set(source, pattern);
  return pattern;
}
