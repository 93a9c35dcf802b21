import type { ObjectRef, PageRoute } from "../../protocol.ts";
import type { ChangeNotifier } from "../change-notifier.ts";
import { customKindsOf } from "../custom-kinds.ts";
import type { DashboardReader } from "../reader.ts";
import { findResourceOf } from "../targets.ts";
import type { PageContent } from "../update-tracker.ts";
import { buildCustomObjectPage, buildCustomPage } from "./custom.ts";
import { buildNodesPage } from "./nodes.ts";
import { buildPodPage } from "./pod.ts";
import { buildWorkloadPage } from "./workload.ts";
import { buildWorkloadsPage } from "./workloads.ts";

type Histories = Pick<ChangeNotifier, "timelines" | "chains">;

function buildObjectPage(target: ObjectRef, reader: DashboardReader, { timelines, chains }: Histories): PageContent {
  const resource = findResourceOf(target);
  const workload = resource && reader.get(resource, target);
  if (workload) {
    const chain = chains.of(resource, workload, reader);
    return workload.kind === "Pod"
      ? buildPodPage(workload, reader, chain)
      : buildWorkloadPage(workload, reader, timelines.of(workload, reader), chain);
  }
  const kind = customKindsOf(reader).get(target.kind);
  const object = kind && reader.storage.get(kind.resource, target);
  if (!object) return { page: { view: "missing", target } };
  return buildCustomObjectPage(kind, object, reader, chains.of(kind.resource, object, reader));
}

export function buildPage(route: PageRoute, reader: DashboardReader, histories: Histories): PageContent {
  if (route.view === "workloads") return buildWorkloadsPage(reader);
  if (route.view === "custom") return buildCustomPage(reader);
  if (route.view === "nodes") return buildNodesPage(reader);
  return route.view === "object" ? buildObjectPage(route.target, reader, histories) : { page: { view: "apply" } };
}
