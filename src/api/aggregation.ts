// What stands behind an APIService.
import type { APIServiceSpec } from "../model/generated/types.ts";
import type { ApiBackend } from "../model/kinds/api-services.ts";
import type { Registry } from "./registry.ts";
import type { Outbound } from "./webhooks/outbound.ts";

/** The add-on keeps serving this group when a chart installs metrics-server. */
const METRICS_GROUP = "metrics.k8s.io";

export function backendOf(spec: APIServiceSpec, registry: Registry, outbound: Outbound): ApiBackend {
  const { service, group, version = "" } = spec;
  if (!service || !group) return "local";
  if (outbound.isRouted(service)) return "routed";
  const isSkipped = outbound.skips({ service });
  if ((isSkipped || group === METRICS_GROUP) && registry.serves(group, version)) return "local";
  return isSkipped ? "skipped" : "unreachable";
}
