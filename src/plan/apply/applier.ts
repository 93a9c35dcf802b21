import { findValueMistake, type Manifest } from "../../manifests/index.ts";
import { builtInResources } from "../../model/generated/resources.ts";
import { hasReason, ignoring, StatusError } from "../../model/meta/errors.ts";
import type { KubeObject } from "../../model/meta/object.ts";
import { parseApiVersion, type Resource } from "../../model/meta/resource.ts";
import { findUnservedApi } from "../../model/release/api-versions.ts";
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
import { type PlanSandbox, STUCK_AFTER_MS } from "../sandbox/sandbox.ts";
import { effectOf, mergeRepeatedObjects, type Rejection, type SandboxApplyResult } from "./apply-result.ts";
import { type ApplyPhase, applyPhaseOf, type DesiredObject, desiredObjectOf, metadataText } from "./desired-object.ts";
import { hooksFor, isHook, isHookDeleted, isInstalledOnce } from "./helm-hooks.ts";
import { type Mode, merges } from "./modes.ts";

export interface ApplierOptions {
  readonly mode: Mode;
  readonly namespace: string;
  /** Whether the real cluster knows a field that the sandbox's release does not have. */
  readonly knowsField?: ((resource: Resource, path: Path) => boolean) | undefined;
}

interface ApplyOptions {
  /** Whether these are earlier manifests, which may use API versions and fields that have been removed. */
  readonly isHistory?: boolean;
  /** Objects to delete once the manifests have been applied. */
  readonly removals?: readonly DesiredObject[];
  /** Creates the objects that are assumed to exist. It is called once the manifests' namespaces exist. */
  ensureStandIns(): Promise<void>;
  /** Creates what the operator of a custom object would, where the sandbox lacks the kind and so never sees the object. */
  standInForOperator(desired: DesiredObject): Promise<void>;
}

function withoutPath(value: Json | undefined, [step, ...rest]: Path): Json | undefined {
  if (isJsonArray(value))
    return value.map((each, index) => (index === step ? (withoutPath(each, rest) ?? null) : each));
  if (!isJsonObject(value) || typeof step !== "string") return value;
  return rest.length === 0 ? without(value, step) : { ...value, [step]: withoutPath(own(value, step), rest) };
}

const isUnsimulated = ({ desired, action }: SandboxApplyResult) => !desired.resource && action !== "rejected";

/** Applies sets of manifests to a sandbox, one after another, and remembers each object's last manifest. */
export class Applier {
  readonly #sandbox: PlanSandbox;
  readonly #options: ApplierOptions;
  readonly #previous = new Map<string, DesiredObject>();
  #served: readonly Resource[] = [];

  constructor(sandbox: PlanSandbox, options: ApplierOptions) {
    this.#sandbox = sandbox;
    this.#options = options;
  }

  /** Records manifests as the last applied, without applying them. */
  async remember(manifests: readonly Manifest[]): Promise<void> {
    for (const desired of await this.desiredObjectsOf(manifests)) this.#previous.set(desired.id, desired);
  }

  get remembered(): DesiredObject[] {
    return [...this.#previous.values()];
  }

  async desiredObjectsOf(manifests: readonly Manifest[]): Promise<DesiredObject[]> {
    if (manifests.length === 0) return [];
    this.#served = await this.#sandbox.cluster.client.discover();
    return manifests.map((manifest) => desiredObjectOf(manifest, this.#served, this.#options.namespace));
  }

  /** Gives the results in the order of the manifests. A rejected object does not stop the rest. */
  async applyAll(manifests: readonly Manifest[], options: ApplyOptions) {
    const { isHistory = false, removals = [], ensureStandIns } = options;
    const hooks = manifests.filter((each) => this.#isHook(each));
    const event = this.#previous.size > 0 ? "upgrade" : "install";
    const results: SandboxApplyResult[] = [];
    const applyPhase = async (phase: ApplyPhase) => {
      const inPhase = manifests.filter((each) => applyPhaseOf(each) === phase && !this.#isHook(each));
      for (const desired of await this.desiredObjectsOf(inPhase)) results.push(await this.#apply(desired, isHistory));
      await this.#sandbox.clock.settle();
    };
    await applyPhase("definitions");
    await ensureStandIns();
    results.push(...(await this.#runHooks(hooksFor(`pre-${event}`, hooks), options)));
    await applyPhase("policies");
    await applyPhase("rest");
    const deletions: SandboxApplyResult[] = [];
    for (const desired of removals) {
      if ((await this.#delete(desired)) || !desired.resource)
        deletions.push({ desired, action: "delete", differences: [] });
    }
    for (const { desired } of results.filter(isUnsimulated)) await options.standInForOperator(desired);
    results.push(...(await this.#runHooks(hooksFor(`post-${event}`, hooks), options)));
    const positions = new Map(manifests.map((manifest, index) => [manifest, index]));
    const positionOf = ({ desired }: SandboxApplyResult) => positions.get(desired.manifest) ?? 0;
    return [
      ...mergeRepeatedObjects(results, this.#options.mode).sort((a, b) => positionOf(a) - positionOf(b)),
      ...deletions,
    ];
  }

  #isHook(manifest: Manifest): boolean {
    return this.#options.mode === "helm" && isHook(manifest);
  }

  async #delete({ resource, name, namespace }: DesiredObject): Promise<boolean> {
    const { client } = this.#sandbox.cluster;
    const options = { propagationPolicy: "Background" } as const;
    return Boolean(
      resource &&
        (await client.delete(resource, { name, namespace }, options).catch(ignoring("NotFound", "Forbidden"))),
    );
  }

  /** Runs Helm hooks in order. Each is created afresh, and the next waits until its pods have finished. */
  async #runHooks(manifests: readonly Manifest[], options: ApplyOptions): Promise<SandboxApplyResult[]> {
    const results: SandboxApplyResult[] = [];
    for (const desired of await this.desiredObjectsOf(manifests)) {
      if (isHookDeleted(desired.manifest, "before-hook-creation")) await this.#delete(desired);
      await this.#sandbox.clock.settle();
      const result = await this.#apply(desired, false);
      if (isUnsimulated(result)) await options.standInForOperator(desired);
      const uid = result.stored && workloadResourceOf(result.stored) && result.stored.metadata.uid;
      const stateAfterHook = uid
        ? await this.#sandbox.run(STUCK_AFTER_MS, ({ metadata }) => metadata.uid === uid)
        : undefined;
      results.push({ ...result, stateAfterHook });
    }
    for (const { desired } of results)
      if (isHookDeleted(desired.manifest, "hook-succeeded")) await this.#delete(desired);
    return results;
  }

  async #apply(desired: DesiredObject, isHistory: boolean): Promise<SandboxApplyResult> {
    const { manifest, resource, id } = desired;
    const { object } = manifest;
    const previous = this.#isHook(manifest) ? undefined : this.#previous.get(id)?.manifest.object;
    if (!this.#isHook(manifest)) this.#previous.set(id, desired);
    const rejected = (rejection: Rejection): SandboxApplyResult => ({
      desired,
      action: "rejected",
      differences: [],
      rejection,
    });
    const api = findUnservedApi(object, this.#sandbox.cluster.release.minor);
    if (api && !(isHistory && resource)) return rejected({ type: "removed", api });
    if (!resource) {
      if (this.#isUnknownToServer(object)) return rejected({ type: "unserved" });
      const differences = previous ? differencesOf(previous, object) : [];
      return { desired, differences, action: !previous ? "create" : differences.length > 0 ? "update" : "unchanged" };
    }
    const mistake = findValueMistake(object);
    if (mistake) return rejected({ type: "mistakes", mistakes: [mistake] });

    const unknown = this.#unknownFields(resource, object);
    // The real server accepted the earlier manifests, so their unknown fields are dropped and not rejected.
    const isTolerated = ({ path, hint }: (typeof unknown)[number]) =>
      isHistory || (!hint && this.#options.knowsField?.(resource, path));
    const mistakes = unknown.filter((field) => !isTolerated(field));
    if (mistakes.length > 0) return rejected({ type: "mistakes", mistakes });
    const ignored = unknown.map(({ path }) => path);
    return { ...(await this.#merge(desired, resource, previous, ignored)), ignored };
  }

  async #merge(
    desired: DesiredObject,
    resource: Resource,
    previous: JsonObject | undefined,
    ignored: Path[],
  ): Promise<SandboxApplyResult> {
    const { manifest, name, namespace } = desired;
    const { mode } = this.#options;
    const { client } = this.#sandbox.cluster;
    const warnings: string[] = [];
    const options = {
      fieldValidation: ignored.length > 0 ? "Ignore" : "Strict",
      onWarning: (text: string) => text.startsWith("hint: ") || warnings.push(text),
    } as const;
    // Server-side apply refuses an unknown field whatever `fieldValidation` says, so such fields are removed first.
    const object = (mode === "client" ? [] : ignored).reduce(withoutPath, manifest.object) as JsonObject;
    const isNamed = metadataText(manifest, "name") !== undefined;
    if (!isNamed && mode !== "helm")
      return { desired, action: "rejected", differences: [], rejection: { type: "unnamed" } };
    let live: KubeObject | undefined;
    try {
      live = isNamed ? await client.get(resource, { name, namespace }).catch(ignoring("NotFound")) : undefined;
      if (live && mode === "helm" && isInstalledOnce(manifest))
        return { desired, action: "unchanged", differences: [] };
      const schema = this.#builtIn(resource)?.schema;
      const stored = await merges[mode]({ client, resource, schema, name, namespace, object, live, previous, options });
      return { desired, ...effectOf(live, stored, mode), warnings };
    } catch (error) {
      if (!(error instanceof StatusError)) throw error;
      const differences =
        live && hasReason(error, "Invalid") ? this.#rejectedDifferences(resource, live, object, previous) : [];
      return { desired, action: "rejected", differences, rejection: { type: "server", error }, warnings };
    }
  }

  /**
   * A kind that is not served counts as a custom one without its CRD, unless its group is built in or it is served in
   * another version. Then the manifest is wrong.
   */
  #isUnknownToServer({ apiVersion, kind }: Manifest["object"]): boolean {
    const { group } = parseApiVersion(apiVersion);
    if (!group.includes(".") || builtInResources.some((each) => each.group === group)) return true;
    return this.#served.some((each) => each.group === group && each.kind === kind);
  }

  /** The API's definition of a built-in kind. Undefined for a custom one. */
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

  /** What a rejected write would have changed. The server's error names only a field, and not its old value. */
  #rejectedDifferences(
    resource: Resource,
    live: KubeObject,
    object: JsonObject,
    previous: JsonObject | undefined,
  ): Difference[] {
    const kind = this.#builtIn(resource);
    const lastApplied = this.#options.mode === "client" ? lastAppliedOf(live) : undefined;
    const patch = threeWayPatch(lastApplied ? parseJson(lastApplied) : previous, object, live, kind?.schema);
    if (!kind) return differencesOf(live, applyMergePatch(live, patch) as JsonObject);
    const merged = applyStrategicPatch(live, patch, kind.schema);
    return differencesOf(live, canonicalize(merged, kind.schema, { defaulting: kind }));
  }
}
