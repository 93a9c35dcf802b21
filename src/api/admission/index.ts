import { defaultTolerations } from "./default-tolerations.ts";
import { namespaceLifecycle } from "./namespace-lifecycle.ts";
import type { AdmissionPlugin } from "./plugin.ts";
import { priority } from "./priority.ts";
import { serviceAccount } from "./service-account.ts";

/** In upstream's order. */
export function admissionPlugins(): AdmissionPlugin[] {
  return [namespaceLifecycle, serviceAccount, priority, defaultTolerations];
}
