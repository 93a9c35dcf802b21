// Writes and watches through every server while something fails, and then checks what they were told.
import { setTimeout as pause } from "node:timers/promises";
import { expect } from "vitest";
import { configMaps, namespaces } from "../../src/model/generated/resources.ts";
import { eventually } from "../containers/host.ts";

const PACE_MS = 150;
const WATCH_MS = 700;
const unlessRefused = (error) => {
  if (error.code < 500 && error.code !== 409) throw error;
};

export async function startWitness(servers, namespace) {
  const clients = servers.map(({ client }) => client);
  const counter = { namespace, name: "counter" };
  await clients[0].create(namespaces, { metadata: { name: namespace } });
  const first = await clients[0].create(configMaps, { metadata: counter, data: { total: "0" } });
  const created = [];
  const increments = [];
  const events = [];
  const watchedOn = new Set();
  let isWriting = true;
  let isWatching = true;

  async function create(client, index) {
    for (let count = 0; isWriting; await pause(PACE_MS)) {
      const metadata = { namespace, name: `made-${index}-${count++}` };
      await client.create(configMaps, { metadata }).then(() => created.push(metadata.name), unlessRefused);
    }
  }

  /** Each also counts under its own key, from which it learns the fate of an increment that got no answer. */
  async function increment(client, index) {
    const key = `writer-${index}`;
    increments[index] = 0;
    for (let isInDoubt = false; isWriting || isInDoubt; await pause(Math.random() * PACE_MS)) {
      const read = await client.get(configMaps, counter).catch(unlessRefused);
      if (!read) continue;
      const own = Number(read.data[key] ?? 0);
      if (isInDoubt && own === increments[index] + 1) [increments[index], isInDoubt] = [own, false];
      expect(own, "a read shows every acknowledged increment").toBe(increments[index]);
      const data = { ...read.data, total: `${Number(read.data.total) + 1}`, [key]: `${own + 1}` };
      try {
        await client.update(configMaps, { ...read, data });
        [increments[index], isInDoubt] = [own + 1, false];
      } catch (error) {
        unlessRefused(error);
        isInDoubt ||= error.code !== 409;
      }
    }
  }

  async function watch() {
    for (let turn = 0; isWatching; turn++) {
      const { resourceVersion } = (events.at(-1) ?? first).metadata;
      const options = { namespace, resourceVersion, signal: AbortSignal.timeout(WATCH_MS) };
      const client = clients[turn % clients.length];
      const onEvent = ({ object }) => events.push(object) && watchedOn.add(client);
      // A server that has started again has no history from before, and the other one serves that.
      await client.watch(configMaps, options, onEvent).catch((error) => error.code === 410 || unlessRefused(error));
    }
  }

  const writing = Promise.all([...clients.map(create), ...[...clients, ...clients].map(increment)]);
  const watching = watch();
  for (const work of [writing, watching]) work.catch(() => {});
  const hasWorked = (since) => () =>
    expect(increments.every((count, index) => count > (since[index] ?? 0)) && watchedOn.size).toBe(clients.length);
  await eventually(hasWorked([]));

  /** Call it once every server is back. */
  return async function verify() {
    watchedOn.clear();
    await Promise.race([writing, watching, eventually(hasWorked([...increments]))]);
    isWriting = false;
    await writing;
    const total = increments.reduce((sum, count) => sum + count);
    const made = (objects) =>
      objects
        .map(({ metadata }) => metadata.name)
        .filter((name) => name.startsWith("made-"))
        .sort();
    for (const client of clients) {
      const { items } = await client.list(configMaps, { namespace });
      expect(made(items)).toEqual(expect.arrayContaining(created));
      expect((await client.get(configMaps, counter)).data.total).toBe(`${total}`);
      await eventually(() => expect(made(events)).toEqual(made(items)));
    }
    const totals = () => events.flatMap(({ data }) => (data?.total ? Number(data.total) : []));
    await eventually(() => expect(totals()).toEqual(Array.from({ length: total }, (_, index) => index + 1)));
    isWatching = false;
    await watching;
    return `${created.length} creations, ${total} increments, ${events.length} events`;
  };
}
