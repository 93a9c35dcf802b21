import type { Subject } from "../../protocol.ts";
import type { Observation } from "../reader.ts";
import { findResourceOf } from "../targets.ts";
import type { Timelines } from "../timelines.ts";
import type { Drawing } from "../update-tracker.ts";
import { drawNodes } from "./nodes.ts";
import { drawPod } from "./pod.ts";
import { drawWorkload } from "./workload.ts";
import { drawWorkloads } from "./workloads.ts";

export function draw(subject: Subject, seen: Observation, timelines: Timelines): Drawing {
  if (subject.view === "workloads") return drawWorkloads(seen);
  if (subject.view === "nodes") return drawNodes(seen);
  if (subject.view !== "object") return { page: { view: "apply" } };
  const { target } = subject;
  const resource = findResourceOf(target);
  const found = resource && seen.get(resource, target);
  if (!found) return { page: { view: "missing", target } };
  return found.kind === "Pod" ? drawPod(found, seen) : drawWorkload(found, seen, timelines.of(found, seen));
}
