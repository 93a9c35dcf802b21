// Orders a list after a strategic merge. An item is identified by its merge key or, if the list has none, by its value.
import { isJsonObject, type Json, own } from "../model/values/json.ts";
import { goValue, unclassified } from "./errors.ts";

export type Identify = (item: Json) => unknown;

export function identifyBy(mergeKey: string | undefined): Identify {
  if (mergeKey === undefined) return (item) => item;
  return (item) => {
    if (!isJsonObject(item)) throw unclassified("value for key 0 is not a map");
    const id = own(item, mergeKey);
    if (id === undefined) throw unclassified(`map: ${goValue(item)} does not contain declared merge key: ${mergeKey}`);
    return id;
  };
}

/** Maps each item's identity to the index at which it first appears. */
export function positionsOf(items: readonly Json[], identify: Identify): Map<unknown, number> {
  const positions = new Map<unknown, number>();
  items.forEach((item, index) => {
    const id = identify(item);
    if (!positions.has(id)) positions.set(id, index);
  });
  return positions;
}

/**
 * Items that the patch names take the patch's order, and the others keep the server's. An unnamed item goes before a
 * named one only if it did so on the server: [a, b, c] patched with [new, c] gives [new, a, b, c].
 */
export function arrange(
  items: readonly Json[],
  patchOrder: readonly Json[],
  serverOrder: readonly Json[],
  identify: Identify,
): Json[] {
  const inPatch = positionsOf(patchOrder, identify);
  const onServer = positionsOf(serverOrder, identify);
  const ranked = items.map((item) => {
    const id = identify(item);
    return { item, patch: inPatch.get(id) ?? -1, server: onServer.get(id) ?? -1 };
  });
  const named = ranked.filter(({ patch }) => patch >= 0).sort((a, b) => a.patch - b.patch);
  const others = ranked.filter(({ patch }) => patch < 0).sort((a, b) => a.server - b.server);
  const result: Json[] = [];
  let next = 0;
  for (const { item, server } of named) {
    for (let other = others[next]; other && other.server >= 0 && other.server < server; other = others[++next]) {
      result.push(other.item);
    }
    result.push(item);
  }
  return result.concat(others.slice(next).map(({ item }) => item));
}
