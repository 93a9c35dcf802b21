// What a real node watches about itself, and the conditions that it reports for it.
import type { NodeCondition, Pod } from "../../model/generated/types.ts";
import type { Thresholds } from "../../model/settings/eviction-thresholds.ts";
import { Evictor } from "../eviction/evictor.ts";
import { findShortages } from "../eviction/signals.ts";
import { healthyConditions } from "../heartbeat.ts";
import type { CriContext } from "../runtimes/cri/context.ts";
import { watchRuntimeHealth } from "../runtimes/cri/health.ts";
import { ImageCleaner } from "../runtimes/cri/image-cleaner.ts";
import { measurePods } from "../runtimes/cri/pod-usage.ts";

export interface HealthOptions {
  readonly thresholds: Thresholds;
  readonly sandboxImage: string | undefined;
  ownPods(): Pod[];
  removePod(pod: Pod): Promise<void>;
  onChange(): void;
}

const underPressure = {
  MemoryPressure: { reason: "KubeletHasInsufficientMemory", message: "kubelet has insufficient memory available" },
  DiskPressure: { reason: "KubeletHasDiskPressure", message: "kubelet has disk pressure" },
};

export async function watchHealth(context: CriContext, options: HealthOptions) {
  const { cri, host, clock } = context;
  const { thresholds, sandboxImage, ownPods, removePod, onChange } = options;
  const { imageFilesystems } = await cri.call("ImageFsInfo", {});
  const disks = { nodefs: host.folder, imagefs: imageFilesystems[0]?.fsId?.mountpoint ?? host.folder };
  const images = new ImageCleaner(context, { folder: disks.imagefs, sandboxImage, ownPods });
  const evictor = new Evictor({
    ...context,
    ownPods,
    removePod,
    findShortages: () => findShortages(disks, thresholds),
    measure: (pods, shortage) => measurePods(context, disks, pods, shortage),
    removeUnusedImages: () => images.free(Number.POSITIVE_INFINITY),
    onPressureChange: onChange,
  });
  const runtimeFault = watchRuntimeHealth(context, onChange);
  images.start();
  evictor.start();

  function conditions(): NodeCondition[] {
    const message = runtimeFault();
    return healthyConditions(clock.now()).map((healthy) => {
      const pressure = evictor.pressures.find((each) => each === healthy.type);
      if (pressure) return { ...healthy, status: "True", ...underPressure[pressure] };
      const isUnready = healthy.type === "Ready" && message;
      return isUnready ? { ...healthy, status: "False", reason: "KubeletNotReady", message } : healthy;
    });
  }
  return { evictor, conditions };
}
