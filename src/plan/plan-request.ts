import type { Resource, ResourceId } from "../model/meta/resource.ts";
import type { Path } from "../model/schema/decode-error.ts";
import type { Settings } from "../model/settings/settings.ts";
import type { Behavior } from "../model/simulation/behaviors.ts";
import type { RecordStream } from "../model/telemetry/records.ts";
import type { Snapshot } from "../store/store.ts";
import { commandLineDeployer, type Mode } from "./deployers/deployer.ts";
import type { Root, RootManifest, SourceManifest } from "./deployers/root.ts";
import type { AssumedObject } from "./start/stand-ins.ts";

/** A copy of a running cluster. `copyLocalCluster` and `copyLiveCluster` make one. */
export interface ClusterCopy {
  readonly snapshot: Snapshot;
  readonly nowMs: number;
  /** Names the copy in the report, where it completes the sentence "The start is …". */
  readonly description?: string;
  /** The resources that RBAC did not let us read. Objects of them that pods need are assumed to exist. */
  readonly hidden?: ReadonlySet<ResourceId>;
  readonly gaps?: readonly string[];
  /** The cluster's settings, if they are known. The sandbox then runs by them, with no stand-in for a storage driver. */
  readonly settings?: Settings | undefined;
  /** What the cluster's discovery lists, if that is known. kubectl and Helm refuse any other kind. */
  readonly served?: readonly Resource[] | undefined;
  /** Whether the real cluster knows a field that the sandbox's release does not have. */
  knowsField?(resource: Resource, path: Path): boolean;
}

/** The choices that hold for every environment of a change. */
export interface PlanSettings {
  /** The minor version of the release to plan for. The default is that of the copy, or else of a new cluster. */
  readonly kubeMinor?: number | undefined;
  /** Whether the objects of a root that nothing declares are deleted when they leave the manifests. */
  readonly prune?: boolean | undefined;
  readonly assumed?: readonly AssumedObject[] | undefined;
  readonly nodes?: number | undefined;
  readonly behaviors?: readonly Behavior[] | undefined;
  /** A stream that gets the records of the change, and none from setting up the initial state. */
  readonly records?: RecordStream | undefined;
}

/** What a repository tells of an environment, beyond the manifests that are applied to it. */
export interface Surroundings {
  /** Manifests that may well have been applied too. Whatever they define is taken to exist. */
  readonly shared?: readonly RootManifest[];
  /** New manifests whose earlier version could not be read. Whatever they need is taken to exist. */
  readonly uncompared?: readonly RootManifest[];
  /** The roots that were not rendered, and may hold an object that the change needs. */
  readonly unread?: readonly Root[];
  /** Whether the cluster is new to the repository, so that nothing is known of what it has. */
  readonly isNew?: boolean;
}

/** A change to one cluster. */
export interface Change extends PlanSettings {
  readonly manifests: readonly RootManifest[];
  /** The manifests that were applied before. Without a `copy`, they are rolled out to make the initial state. */
  readonly history: readonly RootManifest[];
  /** Every root after the change, also those with no manifests. */
  readonly roots: readonly Root[];
  readonly copy?: ClusterCopy | undefined;
  readonly surroundings?: Surroundings;
  /** How many nodes stand in for each kind of node that the start needs and the sandbox lacks. The default is 1. */
  readonly poolSize?: number;
}

/** A change to one set of manifests, which kubectl or Helm applies. */
export interface PlanRequest extends PlanSettings, Pick<Change, "copy"> {
  readonly manifests: readonly SourceManifest[];
  readonly history?: readonly SourceManifest[] | undefined;
  readonly mode?: Mode | undefined;
  /** The namespace for objects whose manifests name none. */
  readonly namespace?: string | undefined;
  /** Whether the manifests are applied as written: nothing fills in a `${VARIABLE}`, or heeds Flux's or Argo CD's annotations. */
  readonly isVerbatim?: boolean | undefined;
}

export function changeOf(request: PlanRequest): Change {
  const { manifests, history = [], mode = "client", namespace, isVerbatim, ...rest } = request;
  const root: Root = {
    id: "manifests",
    title: "the manifests",
    deployer: { ...commandLineDeployer(mode, rest.prune === true), isKnown: isVerbatim },
    namespace: namespace ?? "default",
    hasUnknownValues: mode !== "helm" && !isVerbatim,
  };
  const rooted = ({ object, file, lineOf }: SourceManifest): RootManifest => ({ object, file, lineOf, root });
  return { ...rest, manifests: manifests.map(rooted), history: history.map(rooted), roots: [root] };
}
