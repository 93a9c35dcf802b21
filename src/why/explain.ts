import type { Clock } from "../model/interfaces/clock.ts";
import { notFound } from "../model/meta/errors.ts";
import type { ObjectName } from "../model/meta/object.ts";
import type { Resource } from "../model/meta/resource.ts";
import { formatTime } from "../model/values/time.ts";
import type { Cache } from "../store/cache.ts";
import { qualifiedKindOf } from "../workloads/group-kind.ts";
import { ListReader } from "../workloads/reader.ts";
import { chainOf } from "./chain.ts";
import type { ExplainedWrite, Explanation } from "./explanation.ts";
import { presentStateOf } from "./present-state.ts";
import type { PastWrite, WriteHistory } from "./write-history.ts";

/** What an explanation needs of a cluster. */
export interface ExplainedCluster {
  readonly storage: Cache;
  readonly clock: Clock;
  readonly writeHistory: WriteHistory;
}

function explainWrite(write: PastWrite, ownNamespace: string | undefined): ExplainedWrite {
  const { atMs, author, action, namespace, name, cause, fields = [], requestId } = write;
  const place = namespace && namespace !== ownNamespace ? ` in ${namespace}` : "";
  const summary = `${author} ${action} ${qualifiedKindOf(write).toLowerCase()}/${name}${place}`;
  return { time: formatTime(atMs), summary, reason: cause?.reason, fields, requestId };
}

/** An object that is gone is still explained, for as long as its writes are remembered. Otherwise it throws a 404. */
export function explainObject(cluster: ExplainedCluster, resource: Resource, name: ObjectName): Explanation {
  const { storage, clock, writeHistory } = cluster;
  const object = storage.get(resource, name);
  const { writes, isComplete, omitted } = chainOf(
    { resource: resource.id, ...name },
    object?.metadata.uid,
    writeHistory.all(),
  );
  if (!object && writes.length === 0) throw notFound(resource, name.name);
  return {
    writes: writes.map((write) => explainWrite(write, name.namespace)),
    isComplete,
    omitted,
    now: presentStateOf(object, new ListReader((each) => storage.list(each), clock.now())),
  };
}
