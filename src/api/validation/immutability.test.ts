import { expect, test } from "vitest";
import { mutated, mutator } from "../../../test/compat/differential/mutations.ts";
import { kindOf, readSeeds } from "../../../test/compat/differential/trials.ts";
import { startCluster } from "../../../test/support/cluster.ts";
import { seededRandom } from "../../model/interfaces/random.ts";

const MUTATIONS = 150;
/** Some seeds refer to this namespace. */
const NAMESPACE = "differential";
/** An update can change these, but only together with another field. */
const changeableWithAnother = ["Job spec.completions", "Service spec.ipFamilyPolicy"];
const isWritten = ([first]) => first !== "status" && first !== "metadata";

test("a value that a new object may have, and that an update is refused for, counts as immutable", async () => {
  const { client, apply } = await startCluster({ nodes: 0, addons: false, controllers: ["serviceaccount"] });
  await apply({ apiVersion: "v1", kind: "Namespace", metadata: { name: NAMESPACE } });
  const random = seededRandom(1);
  const refusalOf = (request) => request.then(() => undefined).catch((error) => error);
  const unmarked = new Set();
  let marked = 0;
  for (const seed of readSeeds()) {
    const { resource, schema } = kindOf(seed);
    const object = mutated(seed, [[["metadata", "namespace"], NAMESPACE], [["spec", "ephemeralContainers"]]]);
    const stored = await client.create(resource, object);
    const next = mutator(stored, schema, random, isWritten);
    for (let count = 0; count < MUTATIONS; count++) {
      const changed = mutated(stored, [next()]);
      // A create is validated before its name is found to be taken.
      const asNew = await refusalOf(client.create(resource, changed, { dryRun: true }));
      if (asNew?.reason !== "AlreadyExists") continue;
      const refusal = await refusalOf(client.update(resource, changed, { dryRun: true }));
      const causes = refusal?.fieldCauses ?? [];
      if (causes.some(({ rule }) => rule === "immutable")) marked++;
      else if (causes[0]) unmarked.add(`${seed.kind} ${causes[0].field}`);
    }
    await client.delete(resource, stored.metadata);
  }
  expect([...unmarked].filter((field) => !changeableWithAnother.includes(field))).toEqual([]);
  expect(marked).toBeGreaterThan(500);
});
