import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { PodDisplayState } from "../../../workloads/pod-status.ts";
import type { Tile } from "../../protocol.ts";
import { linkTo } from "../routes.ts";
import { colourOf, marks } from "./basics.tsx";

const NAMED_TILES_MAX = 24;
const ROWS_SHOWN_MAX = 10;
const OVERSCAN_ROWS = 2;
/** The width of a small tile together with its gap. A finger needs a larger one. */
const CELL_PX = matchMedia("(pointer: coarse)").matches ? 44 : 24;
const states: readonly PodDisplayState[] = ["failing", "starting", "terminating", "ready", "done"];

function PodTile({ tile, isNamed, isTabStop }: { tile: Tile; isNamed?: boolean; isTabStop: boolean }) {
  const { name, state, status, revision } = tile;
  const label = `${name}: ${status}`;
  return (
    <a
      class={`tile is-${state} ${colourOf(revision)}`}
      href={linkTo({ ...tile, kind: "Pod" })}
      title={label}
      aria-label={label}
      tabIndex={isTabStop ? 0 : -1}
    >
      <i>{marks[state]}</i>
      {isNamed && (
        <span>
          <b>{name.replace(/^.+-(?=[a-z0-9]{5}$)/, "…")}</b>
          {status}
        </span>
      )}
    </a>
  );
}

/** A group of tiles is one stop for the Tab key, and the arrow keys move within it. */
function moveFocus(event: KeyboardEvent & { currentTarget: HTMLElement }): void {
  const grid = event.currentTarget;
  const columns = getComputedStyle(grid).gridTemplateColumns.split(" ").length;
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
  if (!step) return;
  event.preventDefault();
  const tiles = [...grid.querySelectorAll("a")];
  tiles[tiles.indexOf(event.target as HTMLAnchorElement) + step]?.focus();
}

/** Draws only the rows of tiles that are in view, with failing pods first. */
function SmallTiles({ tiles }: { tiles: readonly Tile[] }) {
  const frame = useRef<HTMLDivElement>(null);
  const [columns, setColumns] = useState(40);
  const [isInSight, setInSight] = useState(false);
  const [topRow, setTopRow] = useState(0);
  useLayoutEffect(() => {
    const element = frame.current;
    if (!element) return;
    const observers = [
      new ResizeObserver(() => setColumns(Math.max(Math.floor(element.clientWidth / CELL_PX), 1))),
      new IntersectionObserver((entries) => setInSight(entries.at(-1)?.isIntersecting ?? true), {
        rootMargin: "200px",
      }),
    ];
    for (const observer of observers) observer.observe(element);
    return () => {
      for (const observer of observers) observer.disconnect();
    };
  }, []);

  return useMemo(() => {
    const byState = states.map((state) => ({ state, members: tiles.filter((tile) => tile.state === state) }));
    const firstRow = Math.max(topRow - OVERSCAN_ROWS, 0);
    const end = isInSight ? (topRow + ROWS_SHOWN_MAX + OVERSCAN_ROWS) * columns : 0;
    const drawn = byState.flatMap(({ members }) => members).slice(firstRow * columns, end);
    const tally = byState.flatMap(({ state, members: { length } }) =>
      length ? `${marks[state]} ${length} ${state}` : [],
    );
    const layout = {
      gridTemplateColumns: `repeat(${columns}, ${CELL_PX}px)`,
      gridAutoRows: `${CELL_PX}px`,
      height: `${Math.ceil(tiles.length / columns) * CELL_PX}px`,
      paddingTop: `${firstRow * CELL_PX}px`,
    };
    return (
      <>
        <div
          ref={frame}
          class="scroller"
          style={{ maxHeight: `${ROWS_SHOWN_MAX * CELL_PX}px` }}
          onScroll={(event) => setTopRow(Math.floor(event.currentTarget.scrollTop / CELL_PX))}
        >
          <div class="tiles small" role="toolbar" aria-label="Pods" style={layout} onKeyDown={moveFocus}>
            {drawn.map((tile, index) => (
              <PodTile
                key={`${tile.namespace}/${tile.name}`}
                tile={tile}
                isTabStop={index === (topRow - firstRow) * columns}
              />
            ))}
          </div>
        </div>
        <p class="row tally quiet">
          {tally.map((text) => (
            <span key={text}>{text}</span>
          ))}
        </p>
      </>
    );
  }, [tiles, columns, isInSight, topRow]);
}

export function Tiles({ tiles = [], isSmall }: { tiles: readonly Tile[] | undefined; isSmall?: boolean }) {
  if (tiles.length === 0) return <p class="quiet">No pods</p>;
  if (isSmall || tiles.length > NAMED_TILES_MAX) return <SmallTiles tiles={tiles} />;
  return (
    <div class="tiles named" role="toolbar" aria-label="Pods" onKeyDown={moveFocus}>
      {tiles.map((tile, index) => (
        <PodTile key={`${tile.namespace}/${tile.name}`} tile={tile} isNamed isTabStop={index === 0} />
      ))}
    </div>
  );
}
