import { nodeNameOf } from "../../model/kinds/joining.ts";
import type { AdmissionPluginName } from "../../model/settings/admission-plugins.ts";
import type { Settings } from "../../model/settings/settings.ts";
import type { Cache } from "../../store/cache.ts";
import { escalationCheck } from "../auth/escalation.ts";
import { AdmissionChain } from "./chain.ts";
import { defaultIngressClass, defaultStorageClass, runtimeClass } from "./classes.ts";
import { defaultTolerations } from "./default-tolerations.ts";
import { limitRanger } from "./limit-ranger.ts";
import { mutators } from "./mutators.ts";
import { namespaceLifecycle } from "./namespace-lifecycle.ts";
import { nodeTaint } from "./node-taint.ts";
import { ownerReferencePermissions } from "./owner-references.ts";
import type { AdmissionPlugin } from "./plugin.ts";
import { podLimit } from "./pod-limit.ts";
import { declaredFeatures, resizeFeasibility } from "./pod-resize.ts";
import { podSecurity } from "./pod-security/plugin.ts";
import { podTopologyLabels } from "./pod-topology.ts";
import { mutatingPolicies } from "./policy/mutating.ts";
import { validatingPolicies } from "./policy/validating.ts";
import { priority } from "./priority.ts";
import type { QuotaReservations } from "./quota-reservations.ts";
import { resourceQuota } from "./resource-quota.ts";
import { serviceAccount } from "./service-account.ts";
import {
  certificateApproval,
  certificateSigning,
  certificateSubjectRestriction,
  trustBundleAttestation,
} from "./signers.ts";
import { simulationAdvice } from "./simulation-hints.ts";
import { claimResize, storageProtection } from "./storage.ts";
import { mutatingWebhooks, validatingWebhooks } from "./webhooks/plugins.ts";

/**
 * NodeRestriction runs in the mutating phase, as upstream's does, so it sees the object before later plugins change
 * it.
 */
const nodeRestriction: AdmissionPlugin = {
  mutate(admission, { request, storage, clock, release }) {
    const nodeName = nodeNameOf(request.user);
    if (nodeName === undefined) return undefined;
    return clock
      .hold(import("./node-restriction.ts"))
      .then(({ restrictNode }) => void restrictNode(admission, nodeName, storage, release));
  },
};

/** Builds the chain from the plugins that the settings enable. Three steps are not upstream's plugins, and always run. */
export function admissionChain(settings: Settings, cache: Cache, reservations?: QuotaReservations): AdmissionChain {
  const enabled = <Plugin>(plugins: Partial<Record<AdmissionPluginName, Plugin>>) =>
    [...settings.admissionPlugins].flatMap((name) => plugins[name] ?? []);
  // These run again after a mutating policy or webhook has changed the object.
  const builtIn = [
    escalationCheck,
    ...enabled({
      NamespaceLifecycle: namespaceLifecycle,
      LimitRanger: limitRanger,
      ServiceAccount: serviceAccount,
      NodeRestriction: nodeRestriction,
      TaintNodesByCondition: nodeTaint,
      PodSecurity: podSecurity,
      Priority: priority,
      DefaultTolerationSeconds: defaultTolerations,
      DefaultStorageClass: defaultStorageClass,
      StorageObjectInUseProtection: storageProtection,
      OwnerReferencesPermissionEnforcement: ownerReferencePermissions,
      PersistentVolumeClaimResize: claimResize,
      RuntimeClass: runtimeClass,
      CertificateApproval: certificateApproval,
      CertificateSigning: certificateSigning,
      ClusterTrustBundleAttest: trustBundleAttestation,
      CertificateSubjectRestriction: certificateSubjectRestriction,
      DefaultIngressClass: defaultIngressClass,
      PodTopologyLabels: podTopologyLabels,
      NodeDeclaredFeatureValidator: declaredFeatures,
      PodResizeValidator: resizeFeasibility,
    }),
    simulationAdvice,
  ];
  return new AdmissionChain([
    ...builtIn,
    mutators(
      enabled({ MutatingAdmissionPolicy: mutatingPolicies(), MutatingAdmissionWebhook: mutatingWebhooks() }),
      new AdmissionChain(builtIn),
    ),
    podLimit(cache, settings.limits),
    // Quota is last, so that nothing is charged for a write that something else refuses.
    ...enabled({
      ValidatingAdmissionPolicy: validatingPolicies(),
      ValidatingAdmissionWebhook: validatingWebhooks(),
      ResourceQuota: resourceQuota(reservations),
    }),
  ]);
}
