import { useLayoutEffect, useState } from "preact/hooks";
import type { Page, Tile } from "../protocol.ts";

export interface PageState {
  readonly connection: "connecting" | "live" | "lost" | "refused";
  readonly page?: Page | undefined;
  /** The tiles of each group, sorted by name. */
  readonly tiles: ReadonlyMap<string, readonly Tile[]>;
  /** The time by the cluster's clock. */
  readonly nowMs: number;
  readonly canWind: boolean;
  readonly notice?: { readonly text: string; readonly isError: boolean } | undefined;
}

export let pageState: PageState = { connection: "connecting", tiles: new Map(), nowMs: 0, canWind: false };
let redraw: (next: PageState) => void = () => {};

export function setPageState(changes: Partial<PageState>): void {
  pageState = { ...pageState, ...changes };
  redraw(pageState);
}

/** Renders the root component again at each change. Other components read `pageState` directly. */
export function usePageState(): PageState {
  const [, setState] = useState(pageState);
  useLayoutEffect(() => {
    redraw = setState;
  }, []);
  return pageState;
}
