import { messageOf } from "../../model/meta/errors.ts";
import {
  type CommandName,
  type InputOf,
  PROTOCOL,
  type Reply,
  type Request,
  type ResultOf,
  type Subject,
  type Tile,
  type Update,
} from "../protocol.ts";
import { show, shown } from "./store.ts";
import { regroup } from "./tile-groups.ts";

const SECRET_KEY = "secret";
const RETRY_MS = 1000;
/** The server speaks every second, unless it is very busy. */
const SILENCE_MS_MAX = 15_000;

let socket: WebSocket | undefined;
let lastId = 0;
let watched: { id: number; subject: Subject; tiles: Map<string, Tile>; isFresh: boolean } | undefined;
let silence: number | undefined;
const awaited = new Map<number, (reply: Pick<Reply, "result" | "error">) => void>();

const isOpen = () => socket?.readyState === WebSocket.OPEN;
const send = (request: Request) => isOpen() && socket?.send(JSON.stringify(request));

/** Moves the link's secret into storage, and out of the address bar. */
export function keepSecret(): void {
  const secret = /^#secret=([\w-]+)$/.exec(location.hash)?.[1];
  if (!secret) return;
  localStorage.setItem(SECRET_KEY, secret);
  history.replaceState(null, "", "#/");
}

export function watch(subject: Subject): void {
  watched = { id: ++lastId, subject, tiles: new Map(), isFresh: true };
  send({ type: "watch", id: watched.id, subject });
}

function receive(message: Update | Reply): void {
  clearTimeout(silence);
  silence = setTimeout(() => show({ link: "lost" }), SILENCE_MS_MAX);
  if (message.type === "reply") {
    awaited.get(message.id)?.(message);
    awaited.delete(message.id);
  } else if (message.id === watched?.id) {
    const { nowMs, canWind, page = shown.page } = message;
    const hasMoved = watched.isFresh || message.tiles.length + message.goneTiles.length > 0;
    watched.isFresh = false;
    show({ link: "live", nowMs, canWind, page, tiles: hasMoved ? regroup(watched.tiles, message) : shown.tiles });
  }
}

/** Keeps trying. The secret is read each time, so opening a new link in any tab revives all the others. */
export function connect(): void {
  const secret = localStorage.getItem(SECRET_KEY) ?? "none";
  socket = new WebSocket(`ws://${location.host}/live`, [PROTOCOL, secret]);
  socket.onopen = () => watched && watch(watched.subject);
  socket.onmessage = ({ data }) => receive(JSON.parse(data));
  socket.onclose = async () => {
    clearTimeout(silence);
    for (const settle of awaited.values()) settle({ error: "The server was lost before it answered." });
    awaited.clear();
    await untilAdmitted();
    connect();
  };
}

/** Asks plainly, since a WebSocket does not tell why it failed, and browsers slow down those that keep failing. */
async function untilAdmitted(): Promise<void> {
  for (let isAdmitted = false; !isAdmitted; ) {
    const headers = { authorization: `Bearer ${localStorage.getItem(SECRET_KEY)}` };
    const response = await fetch("/live", { headers }).catch(() => undefined);
    show({ link: response?.status === 401 ? "refused" : "lost" });
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    isAdmitted = response?.ok === true;
  }
}

export function ask<Name extends CommandName>(name: Name, input: InputOf<Name>): Promise<ResultOf<Name>> {
  return new Promise((resolve, reject) => {
    if (!isOpen()) throw new Error("There is no connection to the server.");
    const id = ++lastId;
    awaited.set(id, ({ result, error }) => (error ? reject(new Error(error)) : resolve(result as ResultOf<Name>)));
    send({ type: "command", id, name, input });
  });
}

/** Tells the user how a command went. */
export function announce(outcome: Promise<string>): void {
  outcome.then(
    (text) => show({ notice: { text, isError: false } }),
    (error) => show({ notice: { text: messageOf(error), isError: true } }),
  );
}
