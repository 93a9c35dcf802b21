import type { KubeObject, ObjectName } from "./object.ts";
import type { Resource } from "./resource.ts";

/**
 * What must be true of another object for a write to be stored. The check and the write are one atomic step, so it holds
 * however long the write was on its way.
 */
export interface Guard<T extends KubeObject = KubeObject> {
  readonly resource: Resource<T>;
  readonly name: ObjectName;
  /** Throws the error that the write fails with. It is asked again whenever the object changes before the write is stored. */
  check(current: T | undefined): void;
}
