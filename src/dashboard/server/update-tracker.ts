import { keyOf } from "../../model/meta/object.ts";
import { deepEqual } from "../../model/values/json.ts";
import type { Page, Tile, Update } from "../protocol.ts";

export interface Drawing {
  readonly page: Page;
  readonly tiles?: readonly Tile[];
}

/** Remembers what one watch was sent, so that each update holds only what differs. */
export class Changes {
  #pageJson = "";
  #tiles = new Map<string, Tile>();

  upTo({ page, tiles = [] }: Drawing): Pick<Update, "page" | "tiles" | "goneTiles"> {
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
    return { page: this.#pageJson === sentJson ? undefined : page, tiles: changed, goneTiles: [...sent.keys()] };
  }
}
