import {
  type CommandName,
  type CommandReply,
  type InputOf,
  type PageRequest,
  type PageRoute,
  type PageUpdate,
  PROTOCOL,
  type ResultOf,
  type Tile,
} from "../protocol.ts";
import { storedSecret } from "./secret.ts";
import { pageState, setPageState } from "./store.ts";
import { regroup } from "./tile-groups.ts";

const RETRY_MS = 1000;
/** The server sends an update every second unless it is very busy. After this long without one, it counts as lost. */
const IDLE_MS_MAX = 15_000;

let socket: WebSocket | undefined;
let lastId = 0;
let watched: { id: number; route: PageRoute; tiles: Map<string, Tile>; isFresh: boolean } | undefined;
let idleTimer: number | undefined;
const pendingReplies = new Map<number, (reply: Pick<CommandReply, "result" | "error">) => void>();

const isOpen = () => socket?.readyState === WebSocket.OPEN;
const send = (request: PageRequest) => isOpen() && socket?.send(JSON.stringify(request));

export function watch(route: PageRoute): void {
  watched = { id: ++lastId, route, tiles: new Map(), isFresh: true };
  send({ type: "watch", id: watched.id, route });
}

function receive(message: PageUpdate | CommandReply): void {
  clearTimeout(idleTimer);
  idleTimer = setTimeout(() => setPageState({ connection: "lost" }), IDLE_MS_MAX);
  if (message.type === "reply") {
    pendingReplies.get(message.id)?.(message);
    pendingReplies.delete(message.id);
  } else if (message.id === watched?.id) {
    const { nowMs, canWind, page = pageState.page } = message;
    const hasMoved = watched.isFresh || message.tiles.length + message.removedTiles.length > 0;
    watched.isFresh = false;
    setPageState({
      connection: "live",
      nowMs,
      canWind,
      page,
      tiles: hasMoved ? regroup(watched.tiles, message) : pageState.tiles,
    });
  }
}

/** Connects, and reconnects whenever the socket closes. */
export function connect(): void {
  socket = new WebSocket(`ws://${location.host}/live`, [PROTOCOL, storedSecret()]);
  socket.onopen = () => watched && watch(watched.route);
  socket.onmessage = ({ data }) => receive(JSON.parse(data));
  socket.onclose = async () => {
    clearTimeout(idleTimer);
    for (const settle of pendingReplies.values()) settle({ error: "The server was lost before it answered." });
    pendingReplies.clear();
    await untilAuthorized();
    connect();
  };
}

/**
 * Polls with plain requests until the server accepts the secret. A WebSocket does not tell why it failed, and browsers
 * delay one that keeps failing.
 */
async function untilAuthorized(): Promise<void> {
  for (let isAuthorized = false; !isAuthorized; ) {
    const headers = { authorization: `Bearer ${storedSecret()}` };
    const response = await fetch("/live", { headers }).catch(() => undefined);
    setPageState({ connection: response?.status === 401 ? "refused" : "lost" });
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    isAuthorized = response?.ok === true;
  }
}

export function sendCommand<Name extends CommandName>(name: Name, input: InputOf<Name>): Promise<ResultOf<Name>> {
  return new Promise((resolve, reject) => {
    if (!isOpen()) throw new Error("There is no connection to the server.");
    const id = ++lastId;
    pendingReplies.set(id, ({ result, error }) =>
      error ? reject(new Error(error)) : resolve(result as ResultOf<Name>),
    );
    send({ type: "command", id, name, input });
  });
}
