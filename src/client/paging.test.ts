import { expect, test } from "vitest";
import { pods } from "../model/generated/resources.ts";
import { StatusError } from "../model/meta/errors.ts";
import { listInPages } from "./paging.ts";

/** Lists from a server whose second page is `second`, and whose list in one piece is newer than both. */
function listWith(second) {
  const list = async (_, options) => {
    if (options.continue) return second();
    return options.limit ? { metadata: { continue: "2" }, items: ["a"] } : { metadata: {}, items: ["b", "c"] };
  };
  return listInPages({ list }, pods, "default", (item) => item.toUpperCase());
}

test("pages are joined", async () => {
  expect(await listWith(() => ({ metadata: {}, items: ["b"] }))).toEqual(["A", "B"]);
});

test("only a 410 between pages starts the list again, without what the first pages held", async () => {
  expect(await listWith(() => Promise.reject(new StatusError(410, "Expired", "too old")))).toEqual(["B", "C"]);
  await expect(listWith(() => Promise.reject(new StatusError(500, "", "broken")))).rejects.toThrow("broken");
});
