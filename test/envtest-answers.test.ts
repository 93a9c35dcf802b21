// Starts the stand-ins with several sets of flags, and compares their answers with upstream's. To record those again:
//   RECORD_ASSETS=$(test/reference/cluster install) test/go/isolated npx vitest run test/envtest-answers.test.ts
import { readFile, writeFile } from "node:fs/promises";
import { expect, test } from "vitest";
import { controlPlane, standIns } from "./envtest/control-plane.ts";
import { topics } from "./envtest/topics.ts";
import { askAll } from "./requests/session.ts";

const upstream = process.env.RECORD_ASSETS;

test.for(Object.keys(topics))("%s: upstream's answers", async (name) => {
  const { files, flags, parts } = topics[name];
  const file = new URL(`envtest/${name.replace(/\W+/g, "-").toLowerCase()}.recorded.json`, import.meta.url);
  const plane = await controlPlane(upstream ?? (await standIns()), files?.());
  await plane.startEtcd();
  await plane.startApiServer(flags);
  const answers = await askAll(plane.kubeconfig, parts, 500, { hasControllers: false });
  if (upstream) {
    const lines = Object.entries(answers).map((entry) => entry.map((part) => JSON.stringify(part)).join(": "));
    return writeFile(file, `{\n${lines.join(",\n")}\n}\n`);
  }
  const recorded = JSON.parse(await readFile(file, "utf8"));
  expect(Object.keys(answers)).toEqual(Object.keys(recorded));
  for (const [title, answer] of Object.entries(answers)) expect.soft(answer, title).toEqual(recorded[title]);
});
