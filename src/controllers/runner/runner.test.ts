import { expect, test } from "vitest";
import { startCluster } from "../../../test/support/cluster.ts";
import { secrets } from "../../model/generated/resources.ts";
import { seededRandom } from "../../model/interfaces/random.ts";
import { Release } from "../../model/release/release.ts";
import { objectController } from "./controller.ts";
import { runControllers } from "./runner.ts";

test("a controller that throws is reported and tried again, and its other keys go on", async () => {
  const { apply, advance, client, clock, informers } = await startCluster();
  const faults = [];
  const decided = [];
  const faulty = objectController({
    name: "faulty",
    component: "faulty",
    resource: secrets,
    decide({ metadata: { name } }) {
      if (name === "in-decision" && !faults.includes("decision")) throw new Error("decision");
      decided.push(name);
      return {};
    },
  });
  const reportError = (_, { message }) => faults.push(message);
  const environment = { clock, release: new Release(), reportError, signal: new AbortController().signal };
  await runControllers([faulty], { environment, informers, random: seededRandom(1), clientFor: () => client });
  await apply(...["in-decision", "fine"].map((name) => ({ apiVersion: "v1", kind: "Secret", metadata: { name } })));
  await advance("1m");
  expect([faults, decided]).toEqual([["decision"], ["fine", "in-decision"]]);
});
