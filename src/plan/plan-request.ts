import type { Manifest } from "../manifests/index.ts";
import type { Resource, ResourceId } from "../model/meta/resource.ts";
import type { Path } from "../model/schema/decode-error.ts";
import type { Behavior } from "../model/simulation/behaviors.ts";
import type { Snapshot } from "../store/store.ts";
import type { Mode } from "./apply/modes.ts";
import type { Assumed } from "./sandbox/stand-ins.ts";

/** The state of a running cluster. For one in this process, `await store.snapshot()` and `clock.now()` are all it takes. */
export interface ClusterCopy {
  readonly snapshot: Snapshot;
  readonly nowMs: number;
  /** Completes "The start is …". */
  readonly description?: string;
  /** The ids of resources that could not be read. What pods need of them is taken to exist. */
  readonly hidden?: ReadonlySet<ResourceId>;
  readonly gaps?: readonly string[];
  /** Whether the cluster has a field that 1.34 lacks. */
  knowsField?(resource: Resource, path: Path): boolean;
}

export interface PlanRequest {
  readonly manifests: readonly Manifest[];
  /** What was applied before. With no `copy` it is rolled out first, and is the start. */
  readonly history?: readonly Manifest[] | undefined;
  readonly copy?: ClusterCopy | undefined;
  readonly mode?: Mode | undefined;
  /** For objects that name none. */
  readonly namespace?: string | undefined;
  readonly prune?: boolean | undefined;
  readonly assumed?: readonly Assumed[] | undefined;
  readonly nodes?: number | undefined;
  readonly behaviors?: readonly Behavior[] | undefined;
}
