// The details in the error of a `waitFor` that timed out: the object's state, its YAML and its events.

import {
  cronJobs,
  daemonSets,
  deployments,
  events,
  jobs,
  pods,
  replicaSets,
  secrets,
  statefulSets,
} from "../model/generated/resources.ts";
import type { Event } from "../model/generated/types.ts";
import { messageOf } from "../model/meta/errors.ts";
import { type KubeObject, type ObjectName, revisionOf, withMetadata } from "../model/meta/object.ts";
import type { Resource } from "../model/meta/resource.ts";
import { without } from "../model/values/json.ts";
import { LAST_APPLIED } from "../patch/last-applied.ts";
import type { Cache } from "../store/cache.ts";
import { stringifyYaml } from "../wire/yaml.ts";
import { isOfResource } from "../workloads/group-kind.ts";
import { type ClusterReader, ListReader } from "../workloads/reader.ts";
import { statusOf } from "../workloads/status.ts";
import { isWorkload } from "../workloads/workload.ts";

const EVENTS_MAX = 20;
const indented = (text: string) => text.trimEnd().replace(/^/gm, "  ");

function displayedPartOf(object: KubeObject & { readonly data?: object }): object {
  const annotations = without(object.metadata.annotations, LAST_APPLIED);
  const hasAnnotations = Object.keys(annotations).length > 0;
  const bare = withMetadata(object, {
    managedFields: undefined,
    annotations: hasAnnotations ? annotations : undefined,
  });
  if (!isOfResource(object, secrets)) return bare;
  return { ...bare, data: Object.fromEntries(Object.keys(object.data ?? {}).map((key) => [key, "(hidden)"])) };
}

/** The uids of an object and of the workloads and pods below it, whose warnings often say why it is stuck. */
function descendantsOf(storage: Cache, { metadata: { uid, namespace } }: KubeObject): Set<string> {
  const uids = new Set([uid]);
  const resources: Resource[] = [deployments, statefulSets, daemonSets, cronJobs, replicaSets, jobs, pods];
  for (const { metadata } of resources.flatMap((resource) => [...storage.list(resource, namespace)])) {
    if (metadata.ownerReferences?.some((owner) => uids.has(owner.uid))) uids.add(metadata.uid);
  }
  return uids;
}

function lineOf({ type, reason, message, count = 1, involvedObject: { kind, name } }: Event): string {
  return `${type} ${reason} ${kind}/${name}: ${message}${count > 1 ? ` (${count} times)` : ""}`;
}

function statusLinesOf(object: KubeObject | undefined, reader: ClusterReader): string[] {
  if (!object || !isWorkload(object)) return [];
  const { state, reason } = statusOf(object, reader);
  return [reason ? `Its state was ${state}. ${reason}` : `Its state was ${state}.`];
}

interface TimedOutWait {
  readonly resource: Resource;
  readonly target: ObjectName;
  /** The last version of the object that was tested. Undefined if the object did not exist. */
  readonly object: KubeObject | undefined;
  /** What the test threw for that version, if it threw. */
  readonly thrown: unknown;
  readonly nowMs: number;
}

export function describeTimeout(storage: Cache, { resource, target, object, thrown, nowMs }: TimedOutWait): string {
  const { name, namespace } = target;
  const reader = new ListReader((each) => storage.list(each, each.namespaced ? namespace : undefined), nowMs);
  const descendants = object && descendantsOf(storage, object);
  const lines = [...storage.list(events, namespace)]
    .filter(
      ({ type, involvedObject: about }) =>
        (isOfResource(about, resource) && about.name === name) ||
        (type === "Warning" && descendants?.has(about.uid ?? "")),
    )
    .sort((a, b) => revisionOf(a) - revisionOf(b))
    .slice(-EVENTS_MAX)
    .map(lineOf);
  return [
    ...(thrown ? [`The test threw:\n${indented(messageOf(thrown))}`] : []),
    ...statusLinesOf(object, reader),
    ...(object ? [`It looked like this:\n${indented(stringifyYaml(displayedPartOf(object)))}`] : []),
    lines.length > 0 ? `Its events:\n${indented(lines.join("\n"))}` : "It had no events.",
  ].join("\n");
}
