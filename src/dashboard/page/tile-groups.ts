import { keyOf } from "../../model/meta/object.ts";
import { compareText } from "../../model/values/json.ts";
import type { PageUpdate, Tile } from "../protocol.ts";

/** Sorts shorter names first, so that `db-9` comes before `db-10`. */
const byName = (a: Tile, b: Tile) => a.name.length - b.name.length || compareText(a.name, b.name);

/** Applies an update to the tiles that are known, and sorts them into their groups. */
export function regroup(known: Map<string, Tile>, { tiles, removedTiles }: PageUpdate): Map<string, Tile[]> {
  for (const key of removedTiles) known.delete(key);
  for (const tile of tiles) known.set(keyOf(tile), tile);
  const groups = new Map<string, Tile[]>();
  for (const tile of known.values()) if (!groups.get(tile.group)?.push(tile)) groups.set(tile.group, [tile]);
  for (const group of groups.values()) group.sort(byName);
  return groups;
}
