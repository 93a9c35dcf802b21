import { keyOf } from "../../model/meta/object.ts";
import { deepEqual } from "../../model/values/json.ts";
import type { Page, PageUpdate, Tile } from "../protocol.ts";

export interface PageContent {
  readonly page: Page;
  readonly tiles?: readonly Tile[];
}

/** Remembers what one watch has been sent, so that each update holds only what differs. */
export class UpdateTracker {
  #pageJson = "";
  #tiles = new Map<string, Tile>();

  nextUpdate({ page, tiles = [] }: PageContent): Pick<PageUpdate, "page" | "tiles" | "removedTiles"> {
    const sentJson = this.#pageJson;
    const sent = this.#tiles;
    this.#pageJson = JSON.stringify(page);
    this.#tiles = new Map();
    const changed: Tile[] = [];
    for (const tile of tiles) {
      const key = keyOf(tile);
      if (!deepEqual(sent.get(key), tile)) changed.push(tile);
      sent.delete(key);
      this.#tiles.set(key, tile);
    }
    return { page: this.#pageJson === sentJson ? undefined : page, tiles: changed, removedTiles: [...sent.keys()] };
  }
}
