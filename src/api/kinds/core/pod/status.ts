import type { ContainerStatus, Pod, PodStatus } from "../../../../model/generated/types.ts";
import { allContainers, restartRuleFor } from "../../../../model/kinds/pods.ts";
import { findCondition } from "../../../../model/meta/conditions.ts";
import { withDefaults } from "../../../../model/schema/canonical.ts";
import { dnsSubdomain, qualifiedName } from "../../../../model/values/names.ts";
import { statusSubresource } from "../../../kind.ts";
import {
  addressWarnings,
  validateAddress,
  validateDistinct,
  validateDualStack,
} from "../../../validation/addresses.ts";
import { INT32_MAX } from "../../../validation/formats.ts";
import type { Report } from "../../../validation/report.ts";
import { mapShared, withChanges } from "../../defaults.ts";
import { validateExtendedClaim, validateResourceHealth } from "./device-status.ts";
import { validateAnnotationChange } from "./validation.ts";

/** `podIP` is the first of `podIPs`, and wins where they disagree. */
export function defaultPodStatus(status: PodStatus): PodStatus {
  const podIP = status.podIP ?? status.podIPs?.[0]?.ip;
  return podIP
    ? withChanges(status, { podIP, podIPs: status.podIPs?.[0]?.ip === podIP ? status.podIPs : [{ ip: podIP }] })
    : status;
}

function validateNoRevival({ spec, status }: Pod, previous: PodStatus, root: Report): void {
  const mayRestart = (list: string, { name, state }: ContainerStatus) => {
    if (list === "ephemeralContainerStatuses") return false;
    const container = allContainers(spec).find((each) => each.name === name);
    const exitCode = state.terminated?.exitCode ?? 0;
    const policy = container?.restartPolicy ?? spec.restartPolicy;
    return (
      policy === "Always" ||
      (policy === "OnFailure" && exitCode !== 0) ||
      (container && restartRuleFor(container, exitCode))
    );
  };
  for (const list of ["containerStatuses", "initContainerStatuses", "ephemeralContainerStatuses"] as const) {
    root.at(list).each(previous[list], (before, at) => {
      if (!before.state.terminated || mayRestart(list, before)) return;
      if (status[list]?.some(({ name, state }) => name === before.name && !state.terminated)) {
        at.at("state").forbidden("may not be transitioned to non-terminated state");
      }
    });
  }
}

function validateClaimStatuses({ spec, status }: Pod, list: Report): void {
  const names = new Set<string>();
  list.each(status.resourceClaimStatuses, ({ name, resourceClaimName }, at) => {
    if (!spec.resourceClaims?.some((claim) => claim.name === name)) {
      at.at("name").invalid(name, "must match the name of an entry in `spec.resourceClaims`");
    }
    at.at("name").unique(name, names);
    if (resourceClaimName !== undefined)
      at.at(at.release.minor >= 36 ? "resourceClaimName" : "name").format(resourceClaimName, dnsSubdomain);
  });
}

function validateAddresses(status: PodStatus, previous: PodStatus, at: Report): void {
  if (status.podIPs !== previous.podIPs) {
    const addresses = status.podIPs?.map(({ ip }) => ip) ?? [];
    at.at("podIPs").each(addresses, validateAddress);
    validateDualStack(addresses, at.at("podIPs"));
    validateDistinct(addresses, at.at("podIPs"));
  }
  if (!status.hostIPs || (status.hostIPs === previous.hostIPs && status.hostIP === previous.hostIP)) return;
  const addresses = status.hostIPs.map(({ ip }) => ip);
  if (addresses[0] !== (status.hostIP ?? "")) at.at("hostIPs[0].ip").invalid(addresses[0], "must be equal to `hostIP`");
  at.at("hostIPs").each(addresses, validateAddress);
  validateDistinct(addresses, at.at("hostIPs"));
  validateDualStack(addresses, at.at("hostIPs"));
}

function validateUser({ user }: ContainerStatus, container: Report): void {
  if (!user?.linux) return;
  const { minor } = container.release;
  const at = container.at(minor >= 33 ? "user.linux" : "linux");
  at.at("uid").within(user.linux.uid, 0, minor >= 37 ? 2 ** 32 - 1 : INT32_MAX);
  at.at("gid").within(user.linux.gid, 0, INT32_MAX);
  at.at("supplementalGroups").each(user.linux.supplementalGroups, (id, at) => at.within(id, 0, INT32_MAX));
}

const standardConditions = new Set([
  "PodScheduled",
  "Ready",
  "Initialized",
  "ContainersReady",
  "PodReadyToStartContainers",
]);

export const podStatus = statusSubresource<Pod>({
  ignored: [["spec"], ["metadata", "deletionTimestamp"], ["metadata", "ownerReferences"]],
  prepare(next, previous) {
    const { ownerReferences, deletionTimestamp } = previous.metadata;
    const metadata = withChanges(next.metadata, { ownerReferences, deletionTimestamp });
    // A writer that does not know of these fields must not clear them.
    const conditions = mapShared(next.status.conditions, (condition) =>
      withDefaults(condition, {
        observedGeneration: findCondition(previous.status.conditions, condition.type)?.observedGeneration,
      }),
    );
    const { qosClass = previous.status.qosClass, observedGeneration = previous.status.observedGeneration } =
      next.status;
    return withChanges(next, {
      metadata,
      spec: previous.spec,
      status: withChanges(next.status, { conditions, qosClass, observedGeneration }),
    });
  },
  validate(next, root, previous, { warn }) {
    const { status } = next;
    const at = root.at("status");
    validateAnnotationChange(next, previous, root);
    (root.release.minor >= 33 ? at : root.at("metadata")).at("conditions").each(status.conditions, (condition, at) => {
      if (!standardConditions.has(condition.type)) at.at("Type").format(condition.type, qualifiedName);
      at.nonNegativeFields(condition, "observedGeneration");
    });
    at.at("nominatedNodeName").formatIfSet(status.nominatedNodeName, dnsSubdomain);
    at.nonNegativeFields(status, "observedGeneration");
    at.immutableFields(status, previous.status, "qosClass");
    validateNoRevival(next, previous.status, at);
    validateClaimStatuses(next, at.at("resourceClaimStatuses"));
    validateExtendedClaim(next.spec, status.extendedResourceClaimStatus, at.at("extendedResourceClaimStatus"));
    validateAddresses(status, previous.status, at);
    at.at("containerStatuses").each(status.containerStatuses, validateUser);
    at.at("initContainerStatuses").each(status.initContainerStatuses, validateUser);
    for (const list of ["containerStatuses", "initContainerStatuses"] as const)
      at.at(list).each(status[list], (container, at) => validateResourceHealth(next.spec, container, at));
    for (const list of ["podIPs", "hostIPs"] as const) {
      if (status[list] === previous.status[list]) continue;
      at.at(list).each(status[list], ({ ip }, at) => addressWarnings(ip, at.at("ip").field, at.release).forEach(warn));
    }
  },
});
