import type { Snapshot } from "../../store/store.ts";
import { ListReader } from "../../workloads/reader.ts";

/** The sandbox's objects at one moment. */
export class SandboxState extends ListReader {
  readonly snapshot: Snapshot;

  constructor(snapshot: Snapshot, nowMs: number) {
    super(({ id }) => snapshot.objects.get(id) ?? [], nowMs);
    this.snapshot = snapshot;
  }
}
