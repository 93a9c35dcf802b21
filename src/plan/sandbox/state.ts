import type { LabelSelector } from "../../model/generated/types.ts";
import type { KubeObject } from "../../model/meta/object.ts";
import type { Resource, ResourceId } from "../../model/meta/resource.ts";
import type { Snapshot } from "../../store/store.ts";
import { ListReader } from "../../workloads/reader.ts";
import { templateOf, topLevelWorkloads, type Workload } from "../../workloads/workload.ts";
import { LabelIndex } from "./label-index.ts";

/** The sandbox's objects at one moment. */
export class SandboxState extends ListReader {
  readonly snapshot: Snapshot;
  readonly #byLabel = new Map<ResourceId, LabelIndex<KubeObject>>();
  #workloadsByPodLabel: LabelIndex<Workload> | undefined;

  constructor(snapshot: Snapshot, nowMs: number) {
    super(({ id }) => snapshot.objects.get(id) ?? [], nowMs);
    this.snapshot = snapshot;
  }

  select<T extends KubeObject>(
    resource: Resource<T>,
    namespace: string | undefined,
    selector: LabelSelector | undefined,
  ): T[] {
    const index =
      this.#byLabel.get(resource.id) ??
      new LabelIndex<KubeObject>(this.all(resource), ({ metadata }) => metadata.labels);
    this.#byLabel.set(resource.id, index);
    return index.select(namespace, selector) as T[];
  }

  /** The top-level workloads whose pod templates match the selector. */
  selectWorkloads(namespace: string | undefined, selector: LabelSelector | undefined): Workload[] {
    this.#workloadsByPodLabel ??= new LabelIndex(topLevelWorkloads(this), (each) => templateOf(each)?.metadata.labels);
    return this.#workloadsByPodLabel.select(namespace, selector);
  }
}
