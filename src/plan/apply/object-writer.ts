// Writes one object to the sandbox as its deployer would, and says what came of it.

import { findValueMistake } from "../../manifests/index.ts";
import { builtInResources, jobs } from "../../model/generated/resources.ts";
import type { Job } from "../../model/generated/types.ts";
import { hasReason, ignoring, StatusError } from "../../model/meta/errors.ts";
import type { KubeObject } from "../../model/meta/object.ts";
import { parseApiVersion, type Resource } from "../../model/meta/resource.ts";
import { findUnservedApi } from "../../model/release/api-versions.ts";
import { canonicalize } from "../../model/schema/canonical.ts";
import { formatPath, type Path } from "../../model/schema/decode-error.ts";
import type { Json } from "../../model/values/json.ts";
import { type JsonObject, own } from "../../model/values/json.ts";
import { valueAt, withValueAt } from "../../model/values/paths.ts";
import { applyMergePatch } from "../../patch/merge-patch.ts";
import { applyStrategicPatch } from "../../patch/strategic-patch.ts";
import { threeWayPatch } from "../../patch/three-way.ts";
import { isOfResource } from "../../workloads/group-kind.ts";
import { deployerOf, isChartCrd, isCreatedOnce, isSkipped } from "../deployers/annotations.ts";
import { isHook } from "../deployers/hooks.ts";
import { withIgnoredValuesOf } from "../deployers/ignored-fields.ts";
import { metadataText, type RootManifest } from "../deployers/root.ts";
import { type Difference, differencesOf, versionDifferencesOf } from "../diff/differences.ts";
import type { ClusterCopy } from "../plan-request.ts";
import { withLiveValues } from "../render/sops.ts";
import { refuseEndlessJob } from "../sandbox/progress.ts";
import type { PlanSandbox } from "../sandbox/sandbox.ts";
import { isStandIn } from "../start/stand-ins.ts";
import { effectOf, lastAppliedObjectOf, type Rejection, type SandboxApplyResult } from "./apply-result.ts";
import { withBlankKeysSettled } from "./blank-keys.ts";
import type { DesiredObject } from "./desired-object.ts";
import { merges } from "./modes.ts";
import { mayHaveVariables, UnknownValues } from "./unknown-values.ts";

export interface ObjectWrite {
  readonly desired: DesiredObject;
  /** The object's manifest as it was last applied. */
  readonly previous: RootManifest | undefined;
  /** Whether this is an earlier manifest, which may use API versions and fields that have been removed. */
  readonly isHistory: boolean;
  readonly served: readonly Resource[];
}

type Creation = (live: undefined) => Promise<KubeObject>;

const withoutIndexes = (path: Path) => formatPath(path.filter((step) => typeof step === "string"));

function rejected(desired: DesiredObject, rejection: Rejection): SandboxApplyResult {
  return { desired, action: "rejected", differences: [], rejection };
}

/** The result for an object that the sandbox cannot hold, from a comparison of its manifests. */
function compared({ desired, previous }: ObjectWrite): SandboxApplyResult {
  if (!previous) return { desired, action: "create", differences: [] };
  const objects = [previous.object, desired.manifest.object] as const;
  const differences = [...versionDifferencesOf(...objects), ...differencesOf(...objects)];
  return { desired, differences, action: differences.length > 0 ? "update" : "unchanged" };
}

/**
 * A kind that is not served counts as a custom one without its CRD, unless its group is built in or it is served in
 * another version. Then the manifest is wrong.
 */
function isUnknownToServer({ desired: { manifest, kind }, served }: ObjectWrite): boolean {
  const { group } = parseApiVersion(manifest.object.apiVersion);
  if (!group.includes(".") || builtInResources.some((each) => each.group === group)) return true;
  return served.some((each) => each.group === group && each.kind === kind);
}

/** Flux and Argo CD try again until the definition has come, which may be from a chart that the plan did not render. */
function lacksDefinition({ object, root }: RootManifest, copy: ClusterCopy | undefined): boolean {
  if (!copy?.served || root.deployer.tool === "flux" || root.deployer.tool === "argo" || root.declaredBy) return false;
  return !copy.served.some(({ apiVersion, kind }) => apiVersion === object.apiVersion && kind === object.kind);
}

function refusedPathsOf({ rejection }: SandboxApplyResult, values: UnknownValues): Path[] {
  if (rejection?.type === "mistakes") return rejection.mistakes.map(({ path }) => path);
  const causes = rejection?.type === "server" ? rejection.error.fieldCauses : [];
  return causes.filter(({ rule, path }) => !rule || values.isVariable(path)).map(({ path }) => path);
}

const isImmutable = (error: unknown) =>
  error instanceof StatusError && error.fieldCauses.some(({ rule }) => rule === "immutable");

const hasTooLongAnnotations = ({ fieldCauses }: StatusError) =>
  fieldCauses.some(({ field, reason }) => field === "metadata.annotations" && reason === "FieldValueTooLong");

export class ObjectWriter {
  /** The objects of the start that are too large for client-side apply, and so must have been applied server-side. */
  readonly #oversized = new Set<string>();
  readonly #sandbox: PlanSandbox;
  readonly #copy: ClusterCopy | undefined;

  constructor(sandbox: PlanSandbox, copy: ClusterCopy | undefined) {
    this.#sandbox = sandbox;
    this.#copy = copy;
  }

  async write(write: ObjectWrite): Promise<SandboxApplyResult> {
    const { desired, previous, isHistory } = write;
    const { manifest, resource } = desired;
    const { apiVersion } = manifest.object;
    if (!isHistory && isSkipped(manifest)) return { desired, action: "unchanged", differences: [] };
    const status = manifest.root.deployer.release?.pendingStatus;
    if (status) return rejected(desired, { type: "pending", status });
    const api = findUnservedApi(manifest.object, this.#sandbox.cluster.release.minor);
    const ranBefore = isHistory || (!this.#copy && previous?.object.apiVersion === apiVersion);
    if (api && !(resource && ranBefore)) return rejected(desired, { type: "removed", api });
    if (!resource && isUnknownToServer(write)) return rejected(desired, { type: "unserved" });
    if (!resource)
      return lacksDefinition(manifest, this.#copy) ? rejected(desired, { type: "no-definition" }) : compared(write);
    const result = await this.#writeWithStandIns(write, resource);
    return api ? { ...result, tolerated: { type: "removed", api } } : result;
  }

  async delete({ resource, name, namespace }: DesiredObject): Promise<boolean> {
    const { client } = this.#sandbox.cluster;
    const options = { propagationPolicy: "Background" } as const;
    return Boolean(
      resource &&
        name &&
        (await client.delete(resource, { name, namespace }, options).catch(ignoring("NotFound", "Forbidden"))),
    );
  }

  async #writeWithStandIns(write: ObjectWrite, resource: Resource): Promise<SandboxApplyResult> {
    const { manifest } = write.desired;
    const values = new UnknownValues(manifest.object);
    const first = await this.#check(write, resource, values.object);
    if (!mayHaveVariables(manifest)) return first;
    let result = first;
    while (values.tryNext(refusedPathsOf(result, values))) result = await this.#check(write, resource, values.object);
    const unknownValue = refusedPathsOf(result, values).find((path) => values.isVariable(path));
    if (unknownValue) return { ...compared(write), unknownValue };
    // A refusal that no variable is at fault for is best told of the manifest as it was written.
    return result.rejection && !refusedPathsOf(first, values).some((path) => values.isVariable(path)) ? first : result;
  }

  async #check(write: ObjectWrite, resource: Resource, object: JsonObject): Promise<SandboxApplyResult> {
    const { desired, previous, isHistory } = write;
    const mistake = findValueMistake(object);
    if (mistake) return rejected(desired, { type: "mistakes", mistakes: [mistake] });
    const unknown = this.#unknownFields(resource, object);
    if (unknown.length === 0) return this.#merge(write, resource, object, []);

    const newer = unknown.filter(({ path, hint }) => !hint && this.#copy?.knowsField?.(resource, path));
    const mistakes = unknown.filter((field) => !newer.includes(field));
    // The real deployer got the earlier manifest past the server, so the same unknown fields do not stop this one.
    const earlier =
      previous && !findValueMistake(previous.object) ? this.#unknownFields(resource, previous.object) : [];
    const isOld = (path: Path) =>
      isHistory || earlier.some((each) => withoutIndexes(each.path) === withoutIndexes(path));
    if (!mistakes.every(({ path }) => isOld(path))) return rejected(desired, { type: "mistakes", mistakes });
    const dropped = unknown.map(({ path }) => path);
    return {
      ...(await this.#merge(write, resource, object, dropped)),
      ignored: newer.map(({ path }) => path),
      tolerated: mistakes.length > 0 ? { type: "mistakes", mistakes } : undefined,
    };
  }

  async #merge(
    write: ObjectWrite,
    resource: Resource,
    given: JsonObject,
    dropped: Path[],
  ): Promise<SandboxApplyResult> {
    const { desired } = write;
    const { manifest, name, namespace } = desired;
    const { client } = this.#sandbox.cluster;
    const deployer = deployerOf(manifest);
    const isNamed = metadataText(manifest, "name") !== undefined;
    if (!isNamed && deployer.tool !== "helm" && !isHook(manifest)) return rejected(desired, { type: "unnamed" });
    // Apply needs a name, so a hook with `generateName` is created, which is what Helm does with every new object.
    const namedMode = deployer.mode === "client" && this.#oversized.has(desired.id) ? "server" : deployer.mode;
    const mode = isNamed ? namedMode : "helm";
    const warnings: string[] = [];
    const options = {
      fieldValidation: dropped.length > 0 ? "Ignore" : "Strict",
      onWarning: (text: string) => text.startsWith("hint: ") || warnings.push(text),
    } as const;
    // Server-side apply refuses an unknown field whatever `fieldValidation` says, so such fields are removed first.
    let object = (mode === "client" ? [] : dropped).reduce(
      (rest, path) => withValueAt(rest, path, undefined) as JsonObject,
      given,
    );
    const isOwn = mode !== "helm" || write.previous?.root.id === manifest.root.id;
    const previous = isChartCrd(manifest) ? {} : isOwn ? write.previous?.object : undefined;
    const schema = this.#builtIn(resource)?.schema;
    const mergeInto = (live: KubeObject | undefined) =>
      merges[mode]({ client, resource, schema, name, namespace, object, live, previous, root: manifest.root, options });
    let live: KubeObject | undefined;
    try {
      live = isNamed ? await client.get(resource, { name, namespace }).catch(ignoring("NotFound")) : undefined;
      if (!live || isStandIn(live)) object = withBlankKeysSettled(object, object, mode);
      else if (!this.#copy) object = withBlankKeysSettled(object, write.previous?.object, mode);
      if (live && isStandIn(live)) return { desired, ...(await this.#replaceStandIn(resource, live, mergeInto)) };
      if (live && isCreatedOnce(manifest)) return { desired, action: "unchanged", differences: [] };
      if (live && manifest.isEncrypted && this.#copy) object = withLiveValues(object, live);
      if (live) object = withIgnoredValuesOf(live, object, manifest);
      const stored = await mergeInto(live);
      if (!live && isOfResource(stored, jobs)) refuseEndlessJob(stored as Job);
      const effect = effectOf(live, stored, mode);
      const ofVersion = !schema && write.previous ? versionDifferencesOf(write.previous.object, object) : [];
      if (!live || ofVersion.length === 0) return { desired, ...effect, warnings };
      return { desired, ...effect, action: "update", differences: [...ofVersion, ...effect.differences], warnings };
    } catch (error) {
      if (!(error instanceof StatusError)) throw error;
      if (live && (deployer.recreates || this.#hasExpired(live)) && isImmutable(error))
        return this.#recreate(desired, live, mergeInto);
      if (write.isHistory && mode === "client" && deployer.tool === "kubectl" && hasTooLongAnnotations(error)) {
        this.#oversized.add(desired.id);
        return this.#merge(write, resource, given, dropped);
      }
      const original = mode === "client" && live ? lastAppliedObjectOf(live) : undefined;
      const differences =
        live && !isStandIn(live) && hasReason(error, "Invalid")
          ? this.#differences(resource, live, object, original ?? previous)
          : [];
      return { desired, action: "rejected", differences, rejection: { type: "server", error }, warnings };
    }
  }

  /** A Job that deletes itself when it has finished is long gone from a cluster that the start stands for. */
  #hasExpired(live: KubeObject): boolean {
    return !this.#copy && isOfResource(live, jobs) && valueAt(live, ["spec", "ttlSecondsAfterFinished"]) !== undefined;
  }

  async #recreate(desired: DesiredObject, live: KubeObject, create: Creation): Promise<SandboxApplyResult> {
    await this.delete(desired);
    await this.#sandbox.clock.settle();
    try {
      const stored = await create(undefined);
      // The server writes a Job's uid into its selector and its labels.
      const differences = differencesOf(live, stored).filter(({ after }) => after !== stored.metadata.uid);
      return { desired, action: "update", differences, live, stored, isRecreated: true };
    } catch (error) {
      if (!(error instanceof StatusError)) throw error;
      return rejected(desired, { type: "server", error });
    }
  }

  /** A stand-in gives way to the object that it stood for, and comes back if that is refused. */
  async #replaceStandIn(resource: Resource, standIn: KubeObject, create: Creation) {
    const { client } = this.#sandbox.cluster;
    await client.patch(resource, standIn.metadata, { type: "merge", body: { metadata: { finalizers: null } } });
    await client.delete(resource, standIn.metadata);
    try {
      return { action: "create", differences: [], stored: await create(undefined) } as const;
    } catch (error) {
      const { name, namespace, annotations } = standIn.metadata;
      await client.create(resource, { ...standIn, metadata: { name, namespace, annotations } });
      throw error;
    }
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
  #differences(resource: Resource, live: KubeObject, object: JsonObject, original: Json | undefined): Difference[] {
    const kind = this.#builtIn(resource);
    const patch = threeWayPatch(original, object, live, kind?.schema);
    if (!kind) return differencesOf(live, applyMergePatch(live, patch) as JsonObject);
    const merged = applyStrategicPatch(live, patch, kind.schema);
    return differencesOf(live, canonicalize(merged, kind.schema, { defaulting: kind }));
  }
}
