// Stand-ins for objects that the manifests do not create, but that a real cluster has or gets from elsewhere.

import {
  configMaps,
  persistentVolumeClaims,
  priorityClasses,
  runtimeClasses,
  secrets,
  serviceAccounts,
  storageClasses,
} from "../../model/generated/resources.ts";
import type { Client } from "../../model/interfaces/client.ts";
import { ignoring, UserError } from "../../model/meta/errors.ts";
import { type Draft, type KubeObject, keyOf } from "../../model/meta/object.ts";
import type { Resource } from "../../model/meta/resource.ts";
import type { ConfigName } from "../../model/simulation/generated-config.ts";
import { assumptionMessage, configNamedBy } from "../../model/simulation/generated-config.ts";
import type { JsonObject } from "../../model/values/json.ts";
import type { DesiredObject } from "../apply/desired-object.ts";
import { objectAt } from "../fields.ts";
import { distinct, groupedBy } from "../grouping.ts";
import { listed } from "../report/wording.ts";
import { type Need, needIdOf } from "./needs.ts";

/** An object that is assumed to exist. Without a namespace, it is assumed in every namespace of the change. */
export interface AssumedObject {
  readonly resource: Resource;
  readonly name: string;
  readonly namespace?: string | undefined;
}

const STAND_IN = "plan.wherry/stand-in";
export const standInAnnotations = { [STAND_IN]: "true" };
const provisioner = "sim.wherry/stand-in";
const claimSpec = { accessModes: ["ReadWriteMany"], resources: { requests: { storage: "1Gi" } } };
const withKeys = (keys: readonly string[]) => ({ data: Object.fromEntries(keys.map((key) => [key, ""])) });

const standInBodies = new Map<Resource, (keys: readonly string[]) => JsonObject>([
  [secrets, withKeys],
  [configMaps, withKeys],
  [serviceAccounts, () => ({})],
  [persistentVolumeClaims, () => ({ spec: claimSpec })],
  [storageClasses, () => ({ provisioner, allowVolumeExpansion: true })],
  [priorityClasses, () => ({ value: 0 })],
  [runtimeClasses, () => ({ handler: "stand-in" })],
]);

export const isStandIn = ({ metadata }: KubeObject) => metadata.annotations?.[STAND_IN] === "true";

export const resourceOfConfig = ({ kind }: ConfigName): Resource => (kind === "Secret" ? secrets : configMaps);

/** Reads `KIND/NAME`, with the kind in any spelling that kubectl takes. */
export function parseAssumed(text: string): AssumedObject {
  const [, kind = "", name] = /^([^/]+)\/([^/]+)$/.exec(text) ?? [];
  const resource = [...standInBodies.keys()].find(({ singular, plural, shortNames = [] }) =>
    [singular, plural, ...shortNames].includes(kind.toLowerCase()),
  );
  if (resource && name) return { resource, name };
  const kinds = listed([...standInBodies.keys()].map((each) => each.kind));
  throw new UserError(`--assume-exists takes KIND/NAME, not ${JSON.stringify(text)}; the kinds are ${kinds}`);
}

export function createDefaultClass(client: Client) {
  const annotations = { "storageclass.kubernetes.io/is-default-class": "true", ...standInAnnotations };
  return client.create(storageClasses, {
    metadata: { name: "standard", annotations },
    provisioner,
    allowVolumeExpansion: true,
  });
}

const refusals = ["AlreadyExists", "NotFound", "Forbidden", "Invalid"];
const validKeysOf = (needs: readonly Need[]) =>
  distinct(needs.flatMap(({ keys }) => keys)).filter((key) => /^[-.\w]+$/.test(key));

/** Creates stand-ins in a sandbox. What a real one holds is unknown, so it gets every key that any pod reads from it. */
export class StandIns {
  /** The stand-ins so far, each as its kind and name. */
  readonly created: string[] = [];
  /** A sentence for each object that an operator would have created. */
  readonly operatorAssumptions: string[] = [];
  readonly #client: Client;
  readonly #needs: ReadonlyMap<string, readonly Need[]>;
  #waiting: readonly AssumedObject[];

  /** `needs` are those of both ends of the change. */
  constructor(client: Client, assumed: readonly AssumedObject[], needs: readonly Need[]) {
    this.#client = client;
    this.#waiting = assumed;
    this.#needs = groupedBy(needs, needIdOf);
  }

  /** Creates the assumed objects. One whose namespace does not exist yet waits for the next call. */
  async create(): Promise<void> {
    const waiting: AssumedObject[] = [];
    for (const each of this.#waiting) if (!(await this.#ensure(each))) waiting.push(each);
    this.#waiting = waiting;
  }

  /** Creates what the operator of a custom object would, where the sandbox lacks the kind and so never sees the object. */
  async createFor(desired: DesiredObject): Promise<void> {
    const { manifest, namespace } = desired;
    for (const config of configNamedBy(manifest.object)) {
      const named = { resource: resourceOfConfig(config), name: config.name, namespace };
      if (!this.#needs.has(needIdOf(named)) || (await this.#get(named))) continue;
      await this.#create(named);
      this.operatorAssumptions.push(assumptionMessage(namespace, config, `${desired.kind} ${keyOf(desired)}`));
    }
  }

  /** Meets the needs that the earlier manifests still leave open: a refused object, or a key that a program adds. */
  async complete(needs: readonly Need[]): Promise<void> {
    for (const [need, ...others] of groupedBy(needs, needIdOf).values()) {
      const live = need && (await this.#get(need));
      if (need && !live) await this.#ensure(need);
      if (!need || !live) continue;
      const present = { ...objectAt(live, "data"), ...objectAt(live, "binaryData") };
      const absent = validKeysOf([need, ...others]).filter((key) => !Object.hasOwn(present, key));
      if (absent.length === 0) continue;
      const patch = { type: "merge", body: withKeys(absent) } as const;
      await this.#client.patch(need.resource, live.metadata, patch).catch(ignoring(...refusals));
    }
  }

  #get({ resource, name, namespace }: AssumedObject): Promise<KubeObject | undefined> {
    const target = { name, namespace: resource.namespaced ? namespace : undefined };
    return this.#client.get(resource, target).catch(ignoring("NotFound", "BadRequest"));
  }

  async #ensure(assumed: AssumedObject): Promise<boolean> {
    if (await this.#get(assumed)) return true;
    const created = await this.#create(assumed);
    if (created) this.created.push(`${assumed.resource.kind} ${assumed.name}`);
    return created !== undefined;
  }

  #create({ resource, name, namespace }: AssumedObject): Promise<KubeObject | undefined> {
    const keys = validKeysOf(this.#needs.get(needIdOf({ resource, name, namespace })) ?? []);
    const body: Draft<KubeObject> = {
      metadata: { name, namespace: resource.namespaced ? namespace : undefined, annotations: standInAnnotations },
      ...standInBodies.get(resource)?.(keys),
    };
    return this.#client.create(resource, body).catch(ignoring(...refusals));
  }
}
