import type { Manifest } from "../manifests/index.ts";
import type { Resource, ResourceId } from "../model/meta/resource.ts";
import type { Path } from "../model/schema/decode-error.ts";
import type { Behavior } from "../model/simulation/behaviors.ts";
import type { RecordStream } from "../model/telemetry/records.ts";
import type { Snapshot } from "../store/store.ts";
import type { Mode } from "./apply/modes.ts";
import type { AssumedObject } from "./sandbox/stand-ins.ts";

/** A copy of a running cluster. For a cluster in this process, `store.snapshot()` and `clock.now()` are enough. */
export interface ClusterCopy {
  readonly snapshot: Snapshot;
  readonly nowMs: number;
  /** Names the copy in the report, where it completes the sentence "The start is …". */
  readonly description?: string;
  /** The resources that RBAC did not let us read. Objects of them that pods need are assumed to exist. */
  readonly hidden?: ReadonlySet<ResourceId>;
  readonly gaps?: readonly string[];
  /** Whether the real cluster knows a field that the sandbox's release does not have. */
  knowsField?(resource: Resource, path: Path): boolean;
}

export interface PlanRequest {
  readonly manifests: readonly Manifest[];
  /** The manifests that were applied before. Without a `copy`, they are rolled out to make the initial state. */
  readonly history?: readonly Manifest[] | undefined;
  readonly copy?: ClusterCopy | undefined;
  /** The minor version of the release to plan for. The default is that of the copy, or else of a new cluster. */
  readonly kubeMinor?: number | undefined;
  readonly mode?: Mode | undefined;
  /** The namespace for objects whose manifests name none. */
  readonly namespace?: string | undefined;
  readonly prune?: boolean | undefined;
  readonly assumed?: readonly AssumedObject[] | undefined;
  readonly nodes?: number | undefined;
  readonly behaviors?: readonly Behavior[] | undefined;
  /** A stream that gets the records of the change, and none from setting up the initial state. */
  readonly records?: RecordStream | undefined;
}
