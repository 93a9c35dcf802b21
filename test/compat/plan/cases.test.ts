// Each row of test/cases/plan/expected.tsv is a change, with a jq expression that its plan must satisfy.
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { asJson } from "../../../src/cli/plan-output/json.ts";
import { planRepository } from "../../../src/plan/plan-repository.ts";
import { withTools } from "../../support/reference.ts";

const cases = join(import.meta.dirname, "../../cases/plan");
const [, ...rows] = readFileSync(join(cases, "expected.tsv"), "utf8").trim().split("\n");
const definitions = `[.objects[].findings[] | select(.severity != "info").code] as $codes
  | def finds(code): any($codes[]; . == code); def quiet: $codes == [];`;

beforeAll(() => vi.stubEnv("PATH", withTools().env.PATH), 300_000);
afterAll(() => vi.unstubAllEnvs());

async function holds(expression, name, flags, from) {
  const pathOf = (end) =>
    [`${end}.yaml`, `${end}/cluster`, end].map((path) => join(cases, name, path)).find(existsSync);
  const options = { prune: flags.includes("--prune"), mode: /--mode (\w+)/.exec(flags)?.[1] };
  const input = asJson(await planRepository({ paths: [pathOf("after")], from: [pathOf(from)], ...options }));
  expect(
    execFileSync("jq", [`${definitions} ${expression}`], { input })
      .toString()
      .trim(),
    input,
  ).toBe("true");
}

test.for(rows.map((row) => row.split("\t")))("%s", async ([name, flags, expression]) => {
  await holds(expression, name, flags, "before");
  await holds("quiet", name, flags, "after");
});
