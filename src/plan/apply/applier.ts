import { findValueMistake, type Manifest } from "../../manifests/index.ts";
import { builtInResources } from "../../model/generated/resources.ts";
import { badRequest, hasReason, ignoring, StatusError } from "../../model/meta/errors.ts";
import type { KubeObject } from "../../model/meta/object.ts";
import { findRemovedApi } from "../../model/meta/removed-apis.ts";
import { parseApiVersion, type Resource } from "../../model/meta/resource.ts";
import { canonicalize } from "../../model/schema/canonical.ts";
import { formatPath, type Path } from "../../model/schema/decode-error.ts";
import { isJsonArray, isJsonObject, type Json, type JsonObject, own, without } from "../../model/values/json.ts";
import { lastAppliedOf } from "../../patch/last-applied.ts";
import { applyMergePatch } from "../../patch/merge-patch.ts";
import { applyStrategicPatch } from "../../patch/strategic-patch.ts";
import { threeWayPatch } from "../../patch/three-way.ts";
import { parseJson } from "../../wire/json.ts";
import { workloadResourceOf } from "../../workloads/workload.ts";
import { type Difference, differencesOf } from "../diff/differences.ts";
import { PATIENCE_MS, type Sandbox } from "../sandbox/sandbox.ts";
import { type Attempt, effectOf, type Refusal, withoutRepeats } from "./apply-result.ts";
import { type ApplyPhase, applyPhaseOf, type Item, itemOf, metadataText } from "./desired-object.ts";
import { hooksFor, isHook, isHookDeleted, isInstalledOnce } from "./helm-hooks.ts";
import { type Mode, merges } from "./modes.ts";

export interface ApplierOptions {
  readonly mode: Mode;
  readonly namespace: string;
  /** Whether the real server has a field that 1.34 lacks. */
  readonly knowsField?: ((resource: Resource, path: Path) => boolean) | undefined;
}

interface Batch {
  /** Only the history may use API versions and fields that are gone. */
  readonly isHistory?: boolean;
  /** Deleted after the rest is applied. */
  readonly removals?: readonly Item[];
  /** Called once the batch's namespaces exist. */
  furnish(): Promise<void>;
}

function withoutPath(value: Json | undefined, [step, ...rest]: Path): Json | undefined {
  if (isJsonArray(value))
    return value.map((item, index) => (index === step ? (withoutPath(item, rest) ?? null) : item));
  if (!isJsonObject(value) || typeof step !== "string") return value;
  return rest.length === 0 ? without(value, step) : { ...value, [step]: withoutPath(own(value, step), rest) };
}

/** Applies sets of manifests to a sandbox, one after another, and remembers what each object was last given. */
export class Applier {
  readonly #sandbox: Sandbox;
  readonly #options: ApplierOptions;
  readonly #previous = new Map<string, Item>();
  #served: readonly Resource[] = [];

  constructor(sandbox: Sandbox, options: ApplierOptions) {
    this.#sandbox = sandbox;
    this.#options = options;
  }

  /** Takes manifests as already applied. */
  async remember(manifests: readonly Manifest[]): Promise<void> {
    for (const item of await this.itemsOf(manifests)) this.#previous.set(item.id, item);
  }

  get remembered(): Item[] {
    return [...this.#previous.values()];
  }

  async itemsOf(manifests: readonly Manifest[]): Promise<Item[]> {
    if (manifests.length === 0) return [];
    this.#served = await this.#sandbox.cluster.client.discover();
    return manifests.map((manifest) => itemOf(manifest, this.#served, this.#options.namespace));
  }

  /** In the manifests' order. One that is refused does not stop the rest. */
  async applyAll(manifests: readonly Manifest[], { isHistory = false, removals = [], furnish }: Batch) {
    const hooks = manifests.filter((each) => this.#isHook(each));
    const event = this.#previous.size > 0 ? "upgrade" : "install";
    const attempts: Attempt[] = [];
    const applyPhase = async (phase: ApplyPhase) => {
      const members = manifests.filter((each) => applyPhaseOf(each) === phase && !this.#isHook(each));
      for (const item of await this.itemsOf(members)) attempts.push(await this.#apply(item, isHistory));
      await this.#sandbox.clock.settle();
    };
    await applyPhase("definitions");
    await furnish();
    attempts.push(...(await this.#runHooks(hooksFor(`pre-${event}`, hooks))));
    await applyPhase("policies");
    await applyPhase("rest");
    const deletions: Attempt[] = [];
    for (const item of removals) {
      if ((await this.#delete(item)) || !item.resource) deletions.push({ item, action: "delete", differences: [] });
    }
    attempts.push(...(await this.#runHooks(hooksFor(`post-${event}`, hooks))));
    const places = new Map(manifests.map((manifest, index) => [manifest, index]));
    const placeOf = ({ item }: Attempt) => places.get(item.manifest) ?? 0;
    return [...withoutRepeats(attempts, this.#options.mode).sort((a, b) => placeOf(a) - placeOf(b)), ...deletions];
  }

  #isHook(manifest: Manifest): boolean {
    return this.#options.mode === "helm" && isHook(manifest);
  }

  async #delete({ resource, name, namespace }: Item): Promise<boolean> {
    const { client } = this.#sandbox.cluster;
    const options = { propagationPolicy: "Background" } as const;
    return Boolean(
      resource &&
        (await client.delete(resource, { name, namespace }, options).catch(ignoring("NotFound", "Forbidden"))),
    );
  }

  /** Each hook is made anew, and one that runs pods is waited for. */
  async #runHooks(manifests: readonly Manifest[]): Promise<Attempt[]> {
    const attempts: Attempt[] = [];
    for (const item of await this.itemsOf(manifests)) {
      if (isHookDeleted(item.manifest, "before-hook-creation")) await this.#delete(item);
      await this.#sandbox.clock.settle();
      const attempt = await this.#apply(item, false);
      const uid = attempt.stored && workloadResourceOf(attempt.stored) && attempt.stored.metadata.uid;
      const ended = uid ? await this.#sandbox.run(PATIENCE_MS, ({ metadata }) => metadata.uid === uid) : undefined;
      attempts.push({ ...attempt, ended });
    }
    for (const { item } of attempts) if (isHookDeleted(item.manifest, "hook-succeeded")) await this.#delete(item);
    return attempts;
  }

  async #apply(item: Item, isHistory: boolean): Promise<Attempt> {
    const { manifest, resource, id } = item;
    const { object } = manifest;
    const previous = this.#isHook(manifest) ? undefined : this.#previous.get(id)?.manifest.object;
    if (!this.#isHook(manifest)) this.#previous.set(id, item);
    const rejected = (refusal: Refusal): Attempt => ({ item, action: "rejected", differences: [], refusal });
    if (findRemovedApi(object.apiVersion, object.kind) && !(isHistory && resource))
      return rejected({ type: "removed" });
    if (!resource) {
      if (this.#isMisspelt(object)) return rejected({ type: "unserved" });
      const differences = previous ? differencesOf(previous, object) : [];
      return { item, differences, action: !previous ? "create" : differences.length > 0 ? "update" : "unchanged" };
    }
    const mistake = findValueMistake(object);
    if (mistake) return rejected({ type: "mistakes", mistakes: [mistake] });

    const unknown = this.#unknownFields(resource, object);
    // What is running got past its own server, whatever that made of such fields.
    const isTolerated = ({ path, hint }: (typeof unknown)[number]) =>
      isHistory || (!hint && this.#options.knowsField?.(resource, path));
    const mistakes = unknown.filter((field) => !isTolerated(field));
    if (mistakes.length > 0) return rejected({ type: "mistakes", mistakes });
    const ignored = unknown.map(({ path }) => path);
    return { ...(await this.#merge(item, resource, previous, ignored)), ignored };
  }

  async #merge(item: Item, resource: Resource, previous: JsonObject | undefined, ignored: Path[]): Promise<Attempt> {
    const { manifest, name, namespace } = item;
    const { mode } = this.#options;
    const { client } = this.#sandbox.cluster;
    const warnings: string[] = [];
    const options = {
      fieldValidation: ignored.length > 0 ? "Ignore" : "Strict",
      onWarning: (text: string) => text.startsWith("hint: ") || warnings.push(text),
    } as const;
    // Server-side apply refuses a field that it does not know, whatever the validation.
    const object = (mode === "client" ? [] : ignored).reduce(withoutPath, manifest.object) as JsonObject;
    const isNamed = metadataText(manifest, "name") !== undefined;
    let live: KubeObject | undefined;
    try {
      if (!isNamed && mode !== "helm") throw badRequest("It has no metadata.name, which apply needs.");
      live = isNamed ? await client.get(resource, { name, namespace }).catch(ignoring("NotFound")) : undefined;
      if (live && mode === "helm" && isInstalledOnce(manifest)) return { item, action: "unchanged", differences: [] };
      const schema = this.#builtIn(resource)?.schema;
      const stored = await merges[mode]({ client, resource, schema, name, namespace, object, live, previous, options });
      return { item, ...effectOf(live, stored, mode), warnings };
    } catch (error) {
      if (!(error instanceof StatusError)) throw error;
      const differences = live && hasReason(error, "Invalid") ? this.#wanted(resource, live, object, previous) : [];
      return { item, action: "rejected", differences, refusal: { type: "server", error }, warnings };
    }
  }

  /** An unknown kind is taken for a custom one, unless its group is one whose kinds are all known. */
  #isMisspelt({ apiVersion, kind }: Manifest["object"]): boolean {
    const { group } = parseApiVersion(apiVersion);
    if (!group.includes(".") || builtInResources.some((each) => each.group === group)) return true;
    return this.#served.some((each) => each.group === group && each.kind === kind);
  }

  /** The API's own description of a kind that is not custom. */
  #builtIn(resource: Resource) {
    const kind = this.#sandbox.cluster.api.registry.find(resource);
    return kind?.normalize ? undefined : kind;
  }

  #unknownFields(resource: Resource, object: JsonObject) {
    const kind = this.#builtIn(resource);
    const paths: Path[] = [];
    if (kind) canonicalize(object, kind.schema, { onUnknownField: (path) => paths.push([...path]) });
    return paths.map((path) => ({
      path,
      problem: `${resource.kind} has no field ${formatPath(path)}`,
      hint: own(kind?.hints, formatPath(path)),
    }));
  }

  /** What a refused write would have changed. The server names only a part of the object, and not its old value. */
  #wanted(resource: Resource, live: KubeObject, object: JsonObject, previous: JsonObject | undefined): Difference[] {
    const kind = this.#builtIn(resource);
    const lastApplied = this.#options.mode === "client" ? lastAppliedOf(live) : undefined;
    const patch = threeWayPatch(lastApplied ? parseJson(lastApplied) : previous, object, live, kind?.schema);
    if (!kind) return differencesOf(live, applyMergePatch(live, patch) as JsonObject);
    const merged = applyStrategicPatch(live, patch, kind.schema);
    return differencesOf(live, canonicalize(merged, kind.schema, { defaults: kind.defaults }));
  }
}
