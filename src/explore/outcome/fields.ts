// Flattens an object into fields that can be compared between runs.
import { builtInResources, pods, secrets, services } from "../../model/generated/resources.ts";
import type { Pod, Secret, Service } from "../../model/generated/types.ts";
import type { KubeObject } from "../../model/meta/object.ts";
import type { ResourceId } from "../../model/meta/resource.ts";
import type { Path } from "../../model/schema/decode-error.ts";
import { isJsonArray, isJsonObject, type Json, type JsonObject, without } from "../../model/values/json.ts";
import { valueAt } from "../../model/values/paths.ts";
import { LAST_APPLIED } from "../../patch/last-applied.ts";
import type { Names } from "./names.ts";
import { withoutTimes } from "./times.ts";

export interface Stored {
  readonly resource: ResourceId;
  readonly object: KubeObject;
}

/** A value, or several where lists or objects of one name pattern share a path. Their order is not compared. */
export interface Field {
  readonly values: string[];
  /** The paths of the maps and lists that hold the field, outermost first. */
  readonly parents: readonly string[];
}

export type Fields = Map<string, Field>;

const uids = /[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/g;
const addresses = /\b\d+\.\d+\.\d+\.\d+\b/g;
const builtIn = new Set(builtInResources.map(({ id }) => id));
/** These count the steps on the way to a state, or repeat other fields. */
const countingMetadata = ["name", "namespace", "uid", "resourceVersion", "generation", "managedFields"];
const countingAnnotations = [
  LAST_APPLIED,
  "deployment.kubernetes.io/revision",
  "deprecated.daemonset.template.generation",
];

/** What the cluster has chosen for an object, which depends on the order in which objects came. */
function allocationsOf({ resource, object }: Stored): (string | undefined)[] {
  if (resource === pods.id) {
    const { spec, status } = object as Pod;
    return [spec.nodeName, status.podIP, status.hostIP];
  }
  if (resource !== services.id) return [];
  const { spec, status } = object as Service;
  const allocated = [spec.clusterIP, ...(status?.loadBalancer?.ingress ?? []).map(({ ip }) => ip)];
  return allocated.filter((address) => address !== "None");
}

/** Returns a function that puts a description in place of each uid, time, address, node and random name of one run. */
export function normalizer(versions: readonly Stored[], exists: (uid: string) => boolean, names: Names) {
  const objects = versions.map(({ object }) => object);
  const byUid = new Map(objects.map((object) => [object.metadata.uid, object]));
  const allocated = new Set(versions.flatMap(allocationsOf));
  const maskNames = names.maskerFor([...byUid.values()]);
  const describeUid = (uid: string) => {
    const object = byUid.get(uid);
    return object ? `<uid of ${exists(uid) ? "" : "a deleted "}${object.kind} ${object.metadata.name}>` : uid;
  };
  const describeAllocated = (text: string) => (allocated.has(text) ? "<allocated>" : text);
  return (text: string) =>
    maskNames(withoutTimes(describeAllocated(text).replace(uids, describeUid).replace(addresses, describeAllocated)));
}

/** The status of a built-in kind follows from the rest, unless the operator is what writes it. */
export function comparedPartOf({ resource, object }: Stored, isStatusOperators: boolean): JsonObject {
  const annotations = without(object.metadata.annotations, ...countingAnnotations);
  const metadata = { ...without(object.metadata as JsonObject, ...countingMetadata), annotations };
  const part: JsonObject = { ...without(object as JsonObject, "apiVersion", "kind"), metadata };
  if (resource !== secrets.id) return builtIn.has(resource) && !isStatusOperators ? without(part, "status") : part;
  const data = Object.entries((object as Secret).data ?? {});
  return { ...part, data: Object.fromEntries(data.map(([key, text]) => [key, atob(text ?? "")])) };
}

const keyOfItem = (item: Json | undefined) =>
  isJsonObject(item) ? [item.name, item.type].find((key) => typeof key === "string") : "";

/** Names a field as `addFields` does, as in `status.conditions[Ready].message`. */
export function fieldNameOf(root: JsonObject, path: Path): string {
  const parts = path.map((key, index) =>
    typeof key === "string" ? `.${key}` : `[${keyOfItem(valueAt(root, path.slice(0, index + 1))) ?? ""}]`,
  );
  return parts.join("").slice(1);
}

export function addFields(fields: Fields, root: JsonObject, normalize: (text: string) => string): void {
  function add(value: Json | undefined, path: string, parents: readonly string[]): void {
    if (value === undefined || value === null) return;
    if (isJsonArray(value)) {
      for (const item of value) add(item, `${path}[${normalize(keyOfItem(item) ?? "")}]`, [...parents, path]);
    } else if (isJsonObject(value)) {
      for (const [key, inner] of Object.entries(value))
        add(inner, `${path}${path && "."}${normalize(key)}`, [...parents, path]);
    } else {
      const field = fields.get(path) ?? { values: [], parents };
      field.values.push(normalize(String(value)));
      fields.set(path, field);
    }
  }
  add(root, "", []);
}
