import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../../test/support/folders.ts";
import { configMaps } from "../model/generated/resources.ts";
import { revisionOf } from "../model/meta/object.ts";
import { LocalStore } from "../store/local-store.ts";
import { LineJournal } from "./journal.ts";

test("the file does not grow with replaced objects, and reopens whole", async () => {
  const path = join(scratchFolder(), "journal");
  const store = new LocalStore(new LineJournal(path));
  const write = (name, rest, previous = undefined) =>
    store.write(
      { resource: configMaps.id, object: { metadata: { name }, ...rest }, deleted: false },
      previous ? revisionOf(previous) : 0,
    );
  await write("small", { count: 2n ** 60n });
  let large = await write("large", {});
  for (let round = 0; round < 40; round++) large = await write("large", { round, text: "x".repeat(2 ** 20) }, large);
  const before = await store.snapshot();
  await store.close();
  expect(statSync(path).size).toBeLessThan(20 * 2 ** 20);

  const reopened = new LocalStore(new LineJournal(path));
  expect(await reopened.snapshot()).toEqual(before);
  await reopened.close();
});

test("a damaged line is refused, and the file is left as it is", () => {
  const path = join(scratchFolder(), "journal");
  writeFileSync(path, "{\n");
  expect(() => new LineJournal(path)).toThrow("is damaged at byte 0");
  expect(statSync(path).size).toBe(2);
});
