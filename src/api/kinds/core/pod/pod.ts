import { pods } from "../../../../model/generated/resources.ts";
import type { Pod } from "../../../../model/generated/types.ts";
import { allContainers, isPodFinished } from "../../../../model/kinds/pods.ts";
import { defineKind, specChanged } from "../../../kind.ts";
import { podSpecDefaults } from "../../pod-spec/defaults.ts";
import { podSpecHints } from "../../pod-spec/hints.ts";
import { appArmorWarnings, hostnameWarnings, podWarnings } from "../../pod-spec/warnings.ts";
import { podConnections } from "../connections.ts";
import { podProxy } from "../proxy.ts";
import { podBinding } from "./binding.ts";
import { podColumns } from "./columns.ts";
import { defaultPod, prepareNewPod } from "./creation.ts";
import { podEviction } from "./eviction.ts";
import { podLog } from "./log.ts";
import { defaultPodStatus, podStatus } from "./status.ts";
import { podEphemeralContainers, podResize } from "./subresources.ts";
import { validateNewPod, validatePodChange } from "./validation.ts";

export const podKind = defineKind<Pod>({
  resource: pods,
  defaults: {
    ...podSpecDefaults,
    Pod: defaultPod,
    PodStatus: defaultPodStatus,
  },
  prepare(next, previous, context) {
    if (previous) return next;
    // These warnings are about the annotations as sent: before 1.34, preparation derives more from the fields.
    for (const warning of allContainers(next.spec).flatMap(({ name }) => appArmorWarnings(next, name)))
      context.warn(warning);
    return prepareNewPod(next, context.clock.now(), context.release);
  },
  validate: (next, at, previous) => (previous ? validatePodChange(next, previous, at) : validateNewPod(next, at)),
  warnings: (next, previous, release) =>
    previous ? [] : [...hostnameWarnings(next.metadata, "the Pod's hostname"), ...podWarnings(next, release)],
  hints: {
    ...podSpecHints("spec"),
    "spec.replicas": "a Pod is a single copy; use a Deployment for several",
    "spec.template": "a Pod has no template; its containers go directly under spec",
  },
  gracePeriodSeconds(pod, requested) {
    // A pod that has no node, or has finished, has nothing to stop and so needs no grace period.
    if (!pod.spec.nodeName || isPodFinished(pod)) return 0;
    const seconds = requested ?? Number(pod.spec.terminationGracePeriodSeconds ?? 0);
    return seconds < 0 ? 1 : seconds;
  },
  returnsDeleted: true,
  subresources: {
    ...podConnections,
    binding: podBinding,
    log: podLog,
    proxy: podProxy,
    ephemeralcontainers: podEphemeralContainers,
    eviction: podEviction,
    resize: podResize,
    status: podStatus,
  },
  selectableFields: {
    "spec.nodeName": ({ spec }) => spec.nodeName,
    "spec.host": ({ spec }) => spec.nodeName,
    "spec.restartPolicy": ({ spec }) => spec.restartPolicy,
    "spec.schedulerName": ({ spec }) => spec.schedulerName,
    "spec.serviceAccountName": ({ spec }) => spec.serviceAccountName,
    "spec.hostNetwork": ({ spec }) => spec.hostNetwork ?? false,
    "status.phase": ({ status }) => status.phase,
    "status.podIP": ({ status }) => status.podIP,
    "status.podIPs": () => undefined,
    "status.nominatedNodeName": ({ status }) => status.nominatedNodeName,
  },
  columns: podColumns,
  byRelease: ({ minor }) => (minor >= 33 ? { isNewGeneration: specChanged } : {}),
});
