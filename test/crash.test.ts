// Kills the server under concurrent writes, again and again. `KILLS=100 npx vitest run test/crash.test.ts` does more.
import { createInterface } from "node:readline";
import { expect, test } from "vitest";
import { scratchFolder } from "./support/folders.ts";
import { up } from "./support/processes.ts";

const kills = Number(process.env.KILLS ?? 20);
const WRITERS = 8;
const path = "/api/v1/namespaces/default/configmaps";
const revisionOf = ({ metadata }) => Number(metadata.resourceVersion);

test(`nothing acknowledged or watched is lost in ${kills} kills`, { timeout: kills * 10_000 }, async () => {
  const flags = ["--data-dir", scratchFolder(), "--nodes", "0", "--controllers", "none"];
  /** The last that a writer or the watcher was told of each name. */
  const told = new Map();
  /** Names whose deletion was asked for, with no answer. */
  const mayBeGone = new Set();
  let newest = 0;
  let watched = 0;
  let cutShort = 0;
  function note(object, isGone, revision = revisionOf(object)) {
    const { name } = object.metadata;
    if (revision > (told.get(name)?.revision ?? 0)) told.set(name, { revision, isGone, data: object.data });
    newest = Math.max(newest, Math.floor(revision));
  }

  for (let round = 0; ; round++) {
    const server = await up(flags);
    const { metadata, items } = (await server.call("GET", path)).body;
    const floor = Number(metadata.resourceVersion);
    expect(floor, "revisions never go back").toBeGreaterThanOrEqual(newest);
    const found = new Map(items.map((object) => [object.metadata.name, object]));
    const lost = [...told].filter(([name, { revision, isGone, data }]) => {
      const object = found.get(name);
      if (!object || isGone) return object ? true : !isGone && !mayBeGone.has(name);
      return revisionOf(object) === revision ? object.data.step !== data.step : revisionOf(object) < revision;
    });
    expect(lost).toEqual([]);
    if (round === kills) break;

    const watch = createInterface({ input: await server.open("GET", `${path}?watch=1&resourceVersion=${floor}`) });
    watch.on("error", () => {});
    watch.on("line", (line) => {
      const { type, object } = JSON.parse(line);
      note(object, type === "DELETED");
      watched++;
    });
    let answersLeft = 10 + ((round * 7) % 30);
    async function send(method, target, body = undefined) {
      const answer = await server.call(method, target, { body });
      expect(answer.code, answer.text).toBeLessThan(300);
      if (--answersLeft === 0) server.child.kill("SIGKILL");
      return answer.body;
    }
    async function write(writer) {
      for (let count = 0; ; count++) {
        const name = `r${round}-w${writer}-${count}`;
        const created = await send("POST", path, { metadata: { name }, data: { step: "created" } });
        expect(revisionOf(created)).toBeGreaterThan(floor);
        note(created, false);
        const updated = await send("PUT", `${path}/${name}`, { ...created, data: { step: "updated" } });
        note(updated, false);
        if ((writer + count) % 2 === 0) continue;
        mayBeGone.add(name);
        await send("DELETE", `${path}/${name}`);
        // Its answer has no revision.
        note(updated, true, revisionOf(updated) + 0.5);
      }
    }
    const untilKilled = (error) => {
      if (!error.code) throw error;
      if (error.code !== "ECONNREFUSED") cutShort++;
    };
    await Promise.all(Array.from({ length: WRITERS }, (_, writer) => write(writer).catch(untilKilled)));
    expect(await server.ended).toMatchObject({ code: "SIGKILL", stderr: "" });
  }
  expect(Math.min(told.size, watched, cutShort)).toBeGreaterThan(kills);
});

test("large writes follow each other on one connection while the server waits for its disk", async () => {
  const { call } = await up(["--data-dir", scratchFolder(), "--nodes", "0"]);
  for (let count = 0; count < 40; count++) {
    const body = { metadata: { name: `large-${count}` }, data: { a: "x".repeat(130_000) } };
    expect((await call("POST", path, { body })).code).toBe(201);
  }
});
