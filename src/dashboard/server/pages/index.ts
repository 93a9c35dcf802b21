import type { PageRoute } from "../../protocol.ts";
import type { ChangeNotifier } from "../change-notifier.ts";
import type { DashboardReader } from "../reader.ts";
import { findResourceOf } from "../targets.ts";
import type { PageContent } from "../update-tracker.ts";
import { buildNodesPage } from "./nodes.ts";
import { buildPodPage } from "./pod.ts";
import { buildWorkloadPage } from "./workload.ts";
import { buildWorkloadsPage } from "./workloads.ts";

export function buildPage(
  route: PageRoute,
  reader: DashboardReader,
  { timelines, chains }: Pick<ChangeNotifier, "timelines" | "chains">,
): PageContent {
  if (route.view === "workloads") return buildWorkloadsPage(reader);
  if (route.view === "nodes") return buildNodesPage(reader);
  if (route.view !== "object") return { page: { view: "apply" } };
  const { target } = route;
  const resource = findResourceOf(target);
  const found = resource && reader.get(resource, target);
  if (!found) return { page: { view: "missing", target } };
  return found.kind === "Pod"
    ? buildPodPage(found, reader, chains.of(found))
    : buildWorkloadPage(found, reader, timelines.of(found, reader), chains.of(found));
}
