// Advice on the kinds and annotations that only a person can migrate.
import { own } from "../../model/values/json.ts";
import type { ObjectMigration } from "../object-migration.ts";

const replacements: Readonly<Record<string, string>> = {
  PodSecurityPolicy: "label namespaces with pod-security.kubernetes.io/enforce, or write a ValidatingAdmissionPolicy",
  PetSet: "rewrite it as an apps/v1 StatefulSet, which takes over its claims if their names stay the same",
  ScheduledJob: "rewrite it as a batch/v1 CronJob",
  ThirdPartyResource: "rewrite it as a CustomResourceDefinition",
  PodPreset: "put its settings into the pod templates, or inject them with a mutating webhook",
  InitializerConfiguration: "use a mutating webhook",
  ExternalAdmissionHookConfiguration: "rewrite it as a ValidatingWebhookConfiguration",
  AuditSink: "configure an audit webhook on the API server",
};

export const adviceFor = (kind: string) => own(replacements, kind) ?? "rewrite it for a current API, or delete it";

const movedTo = (field: string) => `move its content to ${field}`;
const retiredAnnotations: Readonly<Record<string, string>> = {
  "pod.alpha.kubernetes.io/init-containers": movedTo("the pod's spec.initContainers"),
  "pod.beta.kubernetes.io/init-containers": movedTo("the pod's spec.initContainers"),
  "scheduler.alpha.kubernetes.io/affinity": movedTo("the pod's spec.affinity"),
  "scheduler.alpha.kubernetes.io/tolerations": movedTo("the pod's spec.tolerations"),
  "scheduler.alpha.kubernetes.io/taints": movedTo("the node's spec.taints"),
  "scheduler.alpha.kubernetes.io/name": movedTo("the pod's spec.schedulerName"),
  "scheduler.alpha.kubernetes.io/critical-pod":
    "set the pod's priorityClassName to system-cluster-critical or system-node-critical",
  "pod.beta.kubernetes.io/hostname": movedTo("the pod's spec.hostname"),
  "pod.beta.kubernetes.io/subdomain": movedTo("the pod's spec.subdomain"),
  "security.alpha.kubernetes.io/sysctls": movedTo("the pod's spec.securityContext.sysctls"),
  "security.alpha.kubernetes.io/unsafe-sysctls": movedTo("the pod's spec.securityContext.sysctls"),
  "seccomp.security.alpha.kubernetes.io/pod": movedTo("the pod's spec.securityContext.seccompProfile"),
  "container.seccomp.security.alpha.kubernetes.io": movedTo("the container's securityContext.seccompProfile"),
  "service.alpha.kubernetes.io/tolerate-unready-endpoints": "set spec.publishNotReadyAddresses",
  "service.beta.kubernetes.io/external-traffic": "set spec.externalTrafficPolicy",
  "volume.alpha.kubernetes.io/node-affinity": movedTo("spec.nodeAffinity"),
  "volume.alpha.kubernetes.io/storage-class":
    "set the claim's spec.storageClassName, or remove it to use the default class",
  "net.beta.kubernetes.io/network-policy": "isolate the namespace with a NetworkPolicy that selects every pod",
};

/** The field that replaces an annotation. A file that sets both works on old and new clusters, and is not reported. */
const fieldsOf: Readonly<Record<string, readonly string[]>> = {
  "scheduler.alpha.kubernetes.io/critical-pod": ["priorityClassName"],
  "seccomp.security.alpha.kubernetes.io/pod": ["securityContext", "seccompProfile"],
  "service.alpha.kubernetes.io/tolerate-unready-endpoints": ["publishNotReadyAddresses"],
};

export function reportAnnotations(migration: ObjectMigration): void {
  const claims = migration.itemsAt(["spec", "volumeClaimTemplates"]);
  for (const owner of [[], ["spec", "template"], ["spec", "jobTemplate", "spec", "template"], ...claims]) {
    const path = [...owner, "metadata", "annotations"];
    for (const key of Object.keys(migration.mapAt(path))) {
      const advice = own(retiredAnnotations, key) ?? own(retiredAnnotations, key.replace(/\/.*/, ""));
      const field = own(fieldsOf, key);
      if (advice && !(field && migration.has([...owner, "spec", ...field])))
        migration.report("retired-annotation", [...path, key], `the annotation ${key} is now ignored: ${advice}`);
    }
  }
}
