import { nodeNameOf } from "../../model/kinds/joining.ts";
import type { Cache } from "../../store/cache.ts";
import { escalationCheck } from "../auth/escalation.ts";
import { AdmissionChain } from "./chain.ts";
import { defaultIngressClass, defaultStorageClass, runtimeClass } from "./classes.ts";
import { defaultTolerations } from "./default-tolerations.ts";
import { limitRanger } from "./limit-ranger.ts";
import { namespaceLifecycle } from "./namespace-lifecycle.ts";
import { nodeTaint } from "./node-taint.ts";
import type { AdmissionPlugin } from "./plugin.ts";
import { podLimit } from "./pod-limit.ts";
import { podSecurity } from "./pod-security/plugin.ts";
import { admissionPolicies } from "./policy/plugin.ts";
import { priority } from "./priority.ts";
import type { QuotaReservations } from "./quota-reservations.ts";
import { resourceQuota } from "./resource-quota.ts";
import { serviceAccount } from "./service-account.ts";
import { signerRights } from "./signers.ts";
import { simulationAdvice } from "./simulation-hints.ts";
import { claimResize, storageProtection } from "./storage.ts";
import { mutatingWebhooks, validatingWebhooks } from "./webhooks/plugins.ts";

/** Upstream checks before other plugins have changed the object, and so does this. */
const nodeRestriction: AdmissionPlugin = {
  mutate(admission, { request, storage, clock }) {
    const nodeName = nodeNameOf(request.user);
    if (nodeName === undefined) return undefined;
    return clock
      .hold(import("./node-restriction.ts"))
      .then(({ restrictNode }) => void restrictNode(admission, nodeName, storage));
  },
};

/** In upstream's order. Quota is last, so that nothing is charged for a write that something else refuses. */
export function admissionChain(cache: Cache, reservations?: QuotaReservations): AdmissionChain {
  const builtIn = [
    escalationCheck,
    namespaceLifecycle,
    limitRanger,
    serviceAccount,
    nodeRestriction,
    nodeTaint,
    podSecurity,
    priority,
    defaultTolerations,
    defaultStorageClass,
    storageProtection,
    claimResize,
    runtimeClass,
    signerRights,
    defaultIngressClass,
    simulationAdvice,
  ];
  return new AdmissionChain([
    ...builtIn,
    mutatingWebhooks(new AdmissionChain(builtIn)),
    podLimit(cache),
    admissionPolicies(),
    validatingWebhooks(),
    resourceQuota(reservations),
  ]);
}
