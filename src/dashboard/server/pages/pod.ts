import type { ContainerStatus } from "../../../model/generated/types.ts";
import { secretsOf } from "../../../model/kinds/pod-references.ts";
import { containerStatusesOf, isSidecar } from "../../../model/kinds/pods.ts";
import { podSummaryOf } from "../../../workloads/pod-status.ts";
import { statusOf } from "../../../workloads/status.ts";
import type { Workload } from "../../../workloads/workload.ts";
import type { CauseChain } from "../../protocol.ts";
import type { DashboardReader } from "../reader.ts";
import type { PageContent } from "../update-tracker.ts";
import { detailsOf } from "./details.ts";
import { shownReasonOf } from "./workloads.ts";

function describe(status: ContainerStatus | undefined): string {
  const { waiting, running, terminated } = status?.state ?? {};
  if (terminated) return `${terminated.reason ?? "Exited"} (exit code ${terminated.exitCode})`;
  if (running) return status?.ready ? "Running" : "Running, not ready";
  return waiting?.reason ?? "Waiting";
}

export function buildPodPage(
  pod: Workload & { readonly kind: "Pod" },
  reader: DashboardReader,
  chain: CauseChain,
): PageContent {
  const { initContainers = [], containers, ephemeralContainers = [], nodeName } = pod.spec;
  const statuses = containerStatusesOf(pod);
  const withRoles = [
    ...containers.map((each) => ({ ...each, role: "" })),
    ...initContainers.map((each) => ({ ...each, role: isSidecar(each) ? "sidecar" : "init" })),
    ...ephemeralContainers.map((each) => ({ ...each, role: "ephemeral" })),
  ];
  return {
    page: {
      view: "pod",
      ...detailsOf(pod, chain, reader),
      ...podSummaryOf(pod, reader),
      why: shownReasonOf(statusOf(pod, reader)),
      node: nodeName,
      ip: pod.status.podIP,
      containers: withRoles.map(({ name, image = "", role }) => {
        const status = statuses.find((each) => each.name === name);
        return { name, image, role, status: describe(status), restarts: status?.restartCount ?? 0 };
      }),
      secrets: [...new Set(secretsOf(pod))],
    },
  };
}
