import { Instruments } from "../model/telemetry/instruments.ts";
import type { Cache } from "./cache.ts";
import type { Store } from "./store.ts";

/** Registers the metrics of the store and of the process. The server and the work queues add their own. */
export function clusterInstruments(storage: Cache, store: Store): Instruments {
  const instruments = new Instruments();
  const single = (type: "gauge" | "counter", name: string, help: string, read: () => number) =>
    instruments.add(type, name, help, () => [[{}, read()]]);
  instruments.add("gauge", "apiserver_storage_objects", "Objects that are stored.", () =>
    storage.counts().map(([resource, count]) => [{ resource: String(resource) }, count]),
  );
  instruments.add("gauge", "apiserver_storage_size_bytes", "The size of the database's files.", async () => {
    const bytes = await store.sizeBytes?.();
    return bytes === undefined ? [] : [[{ storage_cluster_id: "etcd-0" }, bytes]];
  });
  single(
    "gauge",
    "wherry_store_revision",
    "The latest revision, which each write raises by one.",
    () => storage.revision,
  );
  const { memory } = storage;
  single(
    "gauge",
    "wherry_memory_budget_bytes",
    "The heap that objects and replaced versions may take.",
    () => memory.bytesMax,
  );
  instruments.add("gauge", "wherry_memory_charged_bytes", "The estimate of what they take.", () => [
    [{ use: "objects" }, memory.objects.bytes],
    [{ use: "replaced" }, memory.replaced.bytes],
  ]);
  single("gauge", "process_resident_memory_bytes", "Memory in use.", () => process.memoryUsage.rss());
  single("gauge", "process_start_time_seconds", "When the process started.", () => performance.timeOrigin / 1000);
  single("counter", "process_cpu_seconds_total", "Processor time used.", () => {
    const { user, system } = process.cpuUsage();
    return (user + system) / 1e6;
  });
  return instruments;
}
