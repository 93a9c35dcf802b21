// A trial creates, updates and deletes one object, and at each stage sends mutations of it as dry runs.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseAllDocuments } from "yaml";
import { builtInKindOf } from "../../../src/api/kinds/index.ts";
import { namespaces, serviceAccounts } from "../../../src/model/generated/resources.ts";
import type { Random } from "../../../src/model/interfaces/random.ts";
import { Release } from "../../../src/model/release/release.ts";
import { testedRelease } from "../../support/reference.ts";
import { type Answer, answerOf } from "./answers.ts";
import { type Mutation, mutated, mutator } from "./mutations.ts";
import type { Call, Server } from "./servers.ts";

/**
 * One request of a trial. Besides `create` and `delete`, `replace` puts the object as its author wrote it, and `update`
 * puts it as it is stored. Any other action names a subresource. A step with mutations is a dry run.
 */
export type Step = [action: string, mutations?: Mutation[]];

const NAMESPACE = "differential";

export const parseObjects = (text: string) =>
  parseAllDocuments(text, { version: "1.1", uniqueKeys: false })
    .map((document) => JSON.parse(JSON.stringify(document.toJS() ?? null)))
    .filter((object) => object?.kind);

export function readSeeds() {
  const folder = join(import.meta.dirname, "seeds");
  return readdirSync(folder)
    .flatMap((file) => parseObjects(readFileSync(join(folder, file), "utf8")))
    .filter(({ since = 0, ...seed }) => since <= release.minor && kindOf(seed))
    .map(({ since: _, ...seed }) => seed);
}

const release = new Release(testedRelease);

export const kindOf = (object) => builtInKindOf(object, release);

export const titleOf = ({ apiVersion, kind, metadata }) => `${apiVersion} ${kind} ${metadata.name}`;

export async function prepareServer(server: Server): Promise<void> {
  await server.send({ verb: "create", resource: namespaces, body: { metadata: { name: NAMESPACE } } });
  const account = { metadata: { name: "default" }, automountServiceAccountToken: false };
  await server.send({ verb: "create", resource: serviceAccounts, namespace: NAMESPACE, body: account });
}

/** `volume` is the number of mutations for each hundred characters of the object. */
export function stepsFor(object, volume: number, random: Random): Step[] {
  const { schema, subresources = {} } = kindOf(object);
  const tries = (action: string, share: number, isWanted: (path) => boolean, part = object): Step[] => {
    const next = mutator(object, schema, random, isWanted);
    const length = Math.round((volume * share * JSON.stringify(part).length) / 100);
    return [
      [action, []],
      ...Array.from({ length }, (): Step => [action, random.below(4) === 0 ? [next(), next()] : [next()]]),
    ];
  };
  const ofSpec = (path) => path[0] !== "status";
  const ofUpdate = (path) => ofSpec(path) && path.join() !== "metadata,name" && path.join() !== "metadata";
  const ofStatus = (path) => path[0] === "status" || path[1] === "labels";
  // Both servers write to these as soon as they exist, so an update would race. `extensions.test.ts` has their updates.
  if (["CustomResourceDefinition", "APIService"].includes(object.kind)) {
    return [...tries("create", 1, ofSpec), ["create"], ["delete"]];
  }
  const steps: Step[] = [
    ...tries("create", 1, ofSpec),
    ["replace", []],
    ["create"],
    ["replace", []],
    ...tries("update", 0.4, ofUpdate),
  ];
  if (object.kind === "Pod") {
    steps.push(...tries("resize", 0.1, (path) => /^spec,\w*ontainers,\d+,res/.test(path.join())));
    if (object.spec.resources) steps.push(...tries("resize", 0.5, (path) => path[1] === "resources"));
    if (object.spec.ephemeralContainers) {
      const changes = () => tries("ephemeralcontainers", 1, (path) => path[1] === "ephemeralContainers");
      steps.push(...changes(), ["ephemeralcontainers"], ...changes());
    }
  }
  for (const action of object.status ? ["approval", "status"].filter((name) => subresources[name]) : []) {
    steps.push(...tries(action, 1, ofStatus, object.status), [action], ...tries(action, 0.5, ofStatus, object.status));
    steps.push(...tries("update", 0.2, ofUpdate));
  }
  return [...steps, ["delete"]];
}

export class Trial {
  readonly #server: Server;
  readonly #object;
  readonly #target: Pick<Call, "resource" | "namespace" | "name">;
  #stored;

  constructor(server: Server, object) {
    const { resource } = kindOf(object);
    this.#server = server;
    this.#object = mutated(object, [[["metadata", "namespace"]]]);
    this.#target = { resource, namespace: resource.namespaced ? NAMESPACE : undefined, name: object.metadata.name };
  }

  async take([action, mutations]: Step): Promise<Answer> {
    const reply = await this.#server.send({
      ...this.#callFor(action, mutations ?? []),
      dryRun: mutations !== undefined,
    });
    if (!mutations && reply.code < 400) this.#stored = reply.body.rows?.[0].object ?? reply.body;
    return action === "delete" ? { code: reply.code, object: { kind: reply.body.kind } } : answerOf(reply);
  }

  #callFor(action: string, mutations: Mutation[]): Call {
    const object = this.#object;
    const stored = this.#stored ?? object;
    const target = this.#target;
    const ephemeral = ["spec", "ephemeralContainers"];
    if (action === "delete") return { ...target, verb: "delete" };
    if (action === "create")
      return { ...target, verb: "create", name: undefined, body: mutated(object, [[ephemeral], ...mutations]) };
    if (action === "replace") return { ...target, verb: "update", body: mutated(object, mutations) };
    const written: Mutation[] =
      {
        status: [[["status"], object.status]],
        approval: [[["status"], object.status]],
        ephemeralcontainers: [[ephemeral, object.spec?.ephemeralContainers]],
      }[action] ?? [];
    // The reference updates some objects by itself, so a resourceVersion is sent only for kinds that require one.
    if (!kindOf(object).requiresResourceVersion) written.push([["metadata", "resourceVersion"]]);
    const subresource = action === "update" ? undefined : action;
    return { ...target, verb: "update", subresource, body: mutated(stored, [...written, ...mutations]) };
  }
}
