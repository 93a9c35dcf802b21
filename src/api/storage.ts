import type { Guard } from "../model/meta/guard.ts";
import type { KubeObject, ObjectName } from "../model/meta/object.ts";
import type { Resource } from "../model/meta/resource.ts";
import type { Summary, SummaryType } from "../model/meta/summaries.ts";
import type { Author } from "../model/telemetry/records.ts";

/** Objects as they are stored, for the parts of the pipeline that consult or keep records of their own. */
export interface Storage {
  /** The last committed version. */
  get<T extends KubeObject>(resource: Resource<T>, name: ObjectName): T | undefined;
  /** The objects of a resource, in no particular order. */
  list<T extends KubeObject>(resource: Resource<T>, namespace?: string): Iterable<T>;
  /** The namespace of a cluster-scoped resource is the empty string. */
  summary<T extends KubeObject, S extends Summary<T>>(
    resource: Resource<T>,
    namespace: string,
    type: SummaryType<T, S>,
  ): S;
  /** Changes whenever any object of the resource does, so that what is derived from them can be kept until then. */
  revisionOf(resource: Resource): number;
  /**
   * Compare-and-swap against `previous`, or against absence. Gives the stored object once it is durable, or undefined
   * if another write came first, by which time `get` shows that write. `next` must be canonical.
   */
  put<T extends KubeObject>(
    resource: Resource<T>,
    next: T,
    previous: T | undefined,
    author: Author,
    guards?: readonly Guard[],
  ): Promise<T | undefined>;
  remove<T extends KubeObject>(
    resource: Resource<T>,
    previous: T,
    author: Author,
    guards?: readonly Guard[],
  ): Promise<T | undefined>;
}
