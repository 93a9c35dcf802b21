// Turns what blocks a rollout into a remedy, and into the fields of the pod template that it is about.

import type { PodSpec } from "../../model/generated/types.ts";
import { kubeletRefusalOf, namesNoPort, probePortOf } from "../../model/kinds/kubelet-refusals.ts";
import { allContainers } from "../../model/kinds/pods.ts";
import { isHostWideSysctl, sysctlsOf } from "../../model/kinds/sysctls.ts";
import type { Path } from "../../model/schema/decode-error.ts";
import type { JsonObject } from "../../model/values/json.ts";
import { valueAt } from "../../model/values/paths.ts";
import type { Blocker } from "../../workloads/blockers.ts";
import { type ConfigReference, configReferencesOf } from "../config-references.ts";
import type { PodRefusal } from "../sandbox/recording.ts";
import type { SandboxState } from "../sandbox/state.ts";
import { groundOf } from "./pod-refusals.ts";

export interface Diagnosis {
  readonly remedy: string;
  readonly flagAdvice?: string | undefined;
  /** The fields that can cause the blocker, relative to the pod template, the most specific first. */
  readonly paths: readonly Path[];
  /** Whether the pod lacks room, so that running fewer pods at once would help. The remedy then has no full stop. */
  readonly lacksRoom?: boolean;
}

export interface BlockedPods {
  /** The spec of the workload's pod template. */
  readonly spec: PodSpec;
  readonly namespace: string | undefined;
  readonly state: SandboxState;
  readonly refusal: PodRefusal | undefined;
}

const assumeExists = "If something else makes it, pass --assume-exists KIND/NAME.";

/** The paths of these fields in the named container, or in every container. */
function containerPaths(spec: PodSpec, fields: readonly Path[], name?: string): Path[] {
  const containers = (["containers", "initContainers"] as const).flatMap((list) =>
    (spec[list] ?? []).flatMap((container, index) => (name && container.name !== name ? [] : [["spec", list, index]])),
  );
  return fields.flatMap((field) => containers.map((container) => [...container, ...field]));
}

function diagnoseClaim({ volumes = [] }: PodSpec, provisioner?: string): Diagnosis {
  const paths = volumes.flatMap(({ persistentVolumeClaim, ephemeral }, index) =>
    persistentVolumeClaim || ephemeral ? [["spec", "volumes", index]] : [],
  );
  return provisioner
    ? { remedy: "Run that provisioner, create a volume for the claim, or use another StorageClass.", paths }
    : { remedy: "Add the claim or its StorageClass.", flagAdvice: assumeExists, paths };
}

/** The scheduler reports only a message, whose words are upstream's. The first phrase that it holds decides. */
function diagnoseScheduling(message: string, spec: PodSpec): Diagnosis {
  const says = (...phrases: string[]) => phrases.some((phrase) => message.includes(phrase));
  const lacksRoom = (remedy: string, paths: Path[]) => ({ remedy, paths, lacksRoom: true });
  if (says("anti-affinity"))
    return lacksRoom("Add a node, or make the anti-affinity preferred", [["spec", "affinity", "podAntiAffinity"]]);
  if (says("free ports")) return lacksRoom("Drop the host port", containerPaths(spec, [["ports"]]));
  if (says("Insufficient", "Too many pods")) {
    const requests = containerPaths(spec, [["resources", "requests"], ["resources"]]);
    return lacksRoom("Lower the requests, or add nodes", says("Insufficient") ? requests : []);
  }
  if (says("topology spread"))
    return lacksRoom("Loosen the spread constraint", [["spec", "topologySpreadConstraints"]]);
  if (says("PersistentVolumeClaim", "persistentvolumeclaim")) return diagnoseClaim(spec);
  const paths = ["nodeSelector", "affinity", "tolerations", "schedulerName"].map((field) => ["spec", field]);
  if (!says("affinity/selector", "taint"))
    return { remedy: "Change what the pod asks of a node, or add a node that has it.", paths };
  const flagAdvice = "To plan against your own nodes, pass --live.";
  return { remedy: "Check the node selector and the tolerations.", flagAdvice, paths };
}

function diagnoseRefusal({ spec, state, refusal }: BlockedPods): Diagnosis {
  const ground = refusal && groundOf(refusal, state);
  if (ground?.type === "quota") {
    const paths = ground.limitsOnlyPodCount ? [] : containerPaths(spec, [["resources"]]);
    return { remedy: "Raise the quota", paths, lacksRoom: true };
  }
  const paths = ground ? [ground.path] : [];
  if (ground?.type !== "missing-reference") return { remedy: "Change the pod template to meet that.", paths };
  const canBeAssumed = !ground.path.includes("runtimeClassName");
  return { remedy: "Add it to the manifests.", flagAdvice: canBeAssumed ? assumeExists : undefined, paths };
}

function missingConfigPaths({ spec, namespace, state }: BlockedPods): Path[] {
  const isMissing = ({ resource, name, keys = [], isOptional }: ConfigReference) => {
    const object = state.get(resource, { namespace, name }) as JsonObject | undefined;
    const lacks = (key: string) => ["data", "binaryData"].every((field) => valueAt(object, [field, key]) === undefined);
    return !isOptional && (!object || keys.some(lacks));
  };
  return configReferencesOf(spec)
    .filter((reference) => reference.through !== "subPath" && isMissing(reference))
    .map(({ path }) => ["spec", ...path]);
}

function unknownPortRemedyOf(spec: PodSpec): string | undefined {
  for (const container of allContainers(spec)) {
    const probe = [container.startupProbe, container.readinessProbe].find((each) => namesNoPort(each, container));
    if (probe)
      return `A probe of container ${container.name} names the port ${probePortOf(probe)}: give one of its ports that name.`;
  }
  return undefined;
}

export function sysctlRemedyOf(spec: PodSpec): string {
  const ofHost = sysctlsOf(spec).find(isHostWideSysctl);
  return ofHost
    ? `No kubelet can allow ${ofHost}, which is of the whole host: set it on the nodes, or in a privileged init container.`
    : "Drop that sysctl. Or list it in allowedUnsafeSysctls of every kubelet first, and accept this finding.";
}

export function diagnose({ type, message, container, claim }: Blocker, blocked: BlockedPods): Diagnosis {
  const inContainer = (...fields: string[]) =>
    containerPaths(
      blocked.spec,
      fields.map((field) => [field]),
      container,
    );
  switch (type) {
    case "unschedulable":
      return claim ? diagnoseClaim(blocked.spec, claim.provisioner) : diagnoseScheduling(message, blocked.spec);
    case "refused":
      return diagnoseRefusal(blocked);
    case "rejected":
      return message.includes("sysctl")
        ? { remedy: sysctlRemedyOf(blocked.spec), paths: [["spec", "securityContext", "sysctls"]] }
        : {
            remedy: "Change the pod template to suit its node.",
            paths: [["spec", "os"], ["spec", "nodeName"], ...inContainer("resources", "ports")],
          };
    case "config":
      if (allContainers(blocked.spec).some((each) => each.name === container && kubeletRefusalOf(blocked.spec, each))) {
        return message.includes("memory")
          ? {
              remedy: "Correct the limit's unit: m is a thousandth of a byte, and Mi a mebibyte.",
              paths: inContainer("resources"),
            }
          : {
              remedy: "Run it as another user than 0, or drop runAsNonRoot.",
              paths: [...inContainer("securityContext"), ["spec", "securityContext"]],
            };
      }
      return {
        remedy: "Add it to the manifests, or mark the reference optional.",
        flagAdvice: assumeExists,
        paths: missingConfigPaths(blocked),
      };
    case "image":
      return { remedy: "Correct the image's name.", paths: inContainer("image") };
    case "crash":
      return { remedy: "Mend what makes the container exit.", paths: inContainer("image", "command", "args", "env") };
    case "unready":
      return {
        remedy: unknownPortRemedyOf(blocked.spec) ?? "Mend what keeps the pod from being ready.",
        paths: [["spec", "readinessGates"], ...inContainer("readinessProbe", "startupProbe", "ports", "image")],
      };
    case "failed":
      return { remedy: "Mend what makes its pods fail.", paths: [] };
    case "node":
      return { remedy: "Bring the node back, or delete it.", paths: [] };
    case "terminating":
      return { remedy: "Check its node and its finalizers.", paths: [] };
  }
}
