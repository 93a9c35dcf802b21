import { useLayoutEffect, useState } from "preact/hooks";
import type { Page, Tile } from "../protocol.ts";

export interface Shown {
  readonly link: "connecting" | "live" | "lost" | "refused";
  readonly page?: Page | undefined;
  /** By group, each in the order of its names. */
  readonly tiles: ReadonlyMap<string, readonly Tile[]>;
  /** By the cluster's clock. */
  readonly nowMs: number;
  readonly canWind: boolean;
  readonly notice?: { readonly text: string; readonly isError: boolean } | undefined;
}

export let shown: Shown = { link: "connecting", tiles: new Map(), nowMs: 0, canWind: false };
let redraw: (next: Shown) => void = () => {};

export function show(changes: Partial<Shown>): void {
  shown = { ...shown, ...changes };
  redraw(shown);
}

/** For the root, which draws all else again. */
export function useShown(): Shown {
  const [, setShown] = useState(shown);
  useLayoutEffect(() => {
    redraw = setShown;
  }, []);
  return shown;
}
