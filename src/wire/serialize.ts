import { stringifyJson } from "../model/json.ts";

const GENERATION_SIZE = 1_024;

// Two generations bound the cache. Keeping every object's text would double the memory of a large cluster.
let recent = new WeakMap<object, string>();
let older = new WeakMap<object, string>();
let recentCount = 0;

/** The JSON of an immutable object, made once for the log, the reply and every watcher of a revision. */
export function serializeOnce(object: object): string {
  let text = recent.get(object) ?? older.get(object);
  if (text !== undefined) return text;
  text = stringifyJson(object);
  if (recentCount++ === GENERATION_SIZE) [older, recent, recentCount] = [recent, new WeakMap(), 1];
  recent.set(object, text);
  return text;
}
