// The references that Ingresses, routes, autoscalers and bindings make to other objects.

import {
  clusterRoleBindings,
  clusterRoles,
  horizontalPodAutoscalers,
  ingressClasses,
  ingresses,
  limitRanges,
  roleBindings,
  roles,
  secrets,
  serviceAccounts,
  services,
} from "../../model/generated/resources.ts";
import type { Service } from "../../model/generated/types.ts";
import type { KubeObject } from "../../model/meta/object.ts";
import type { Resource } from "../../model/meta/resource.ts";
import type { Path } from "../../model/schema/decode-error.ts";
import type { Json, JsonObject } from "../../model/values/json.ts";
import { valueAt } from "../../model/values/paths.ts";
import type { TypeMeta } from "../../workloads/group-kind.ts";
import { groupOf, isOfResource } from "../../workloads/group-kind.ts";
import { templateOf, type Workload, workloadResourceOf } from "../../workloads/workload.ts";
import { listAt, objectAt, textAt } from "../fields.ts";
import type { SandboxState } from "../sandbox/state.ts";

export interface Reference {
  readonly path: Path;
  readonly resource: Resource;
  readonly name: string;
  readonly namespace: string | undefined;
  /** What the reference needs and its target lacks, as in `has no port http`. Undefined if it lacks nothing. */
  lackIn?(target: KubeObject, state: SandboxState): string | undefined;
}

/** The values at a path in which `*` stands for each item of a list. */
function valuesAt(value: Json | undefined, pattern: string): { value: Json; path: Path }[] {
  let found = value === undefined ? [] : [{ value, path: [] as Path }];
  for (const step of pattern.split(".")) {
    found = found.flatMap(({ value: parent, path }) =>
      (step === "*" ? [...listAt(parent).keys()] : [step]).flatMap((key) => {
        const child = valueAt(parent, [key]);
        return child === undefined || child === null ? [] : { value: child, path: [...path, key] };
      }),
    );
  }
  return found;
}

function toService(
  path: Path,
  name: string | undefined,
  namespace: string | undefined,
  port: Json | undefined,
): Reference[] {
  const lackIn = (target: KubeObject) => {
    const { type, ports = [] } = (target as Service).spec;
    const hasPort =
      !port ||
      type === "ExternalName" ||
      ports.some((each) => String(each.port) === String(port) || each.name === port);
    return hasPort ? undefined : `has no port ${port}`;
  };
  return name ? [{ path, resource: services, name, namespace, lackIn }] : [];
}

function ofIngress(object: JsonObject, namespace: string | undefined): Reference[] {
  const backends = ["spec.defaultBackend.service", "spec.rules.*.http.paths.*.backend.service"];
  return [
    ...backends
      .flatMap((pattern) => valuesAt(object, pattern))
      .flatMap(({ value, path }) => {
        const { name, number } = objectAt(value, "port");
        // The AWS load balancer controller reads such a backend from an annotation.
        return name === "use-annotation" ? [] : toService(path, textAt(value, "name"), namespace, name ?? number);
      }),
    ...valuesAt(object, "spec.ingressClassName").map(({ value, path }) => ({
      path,
      resource: ingressClasses,
      name: String(value),
      namespace: undefined,
    })),
    ...valuesAt(object, "spec.tls.*.secretName").map(({ value, path }) => ({
      path,
      resource: secrets,
      name: String(value),
      namespace,
    })),
  ];
}

function ofRoute(object: JsonObject, namespace: string | undefined): Reference[] {
  // The first is the Gateway API's, the second Traefik's, and the others are OpenShift's.
  return (
    ["spec.rules.*.backendRefs.*", "spec.routes.*.services.*", "spec.to", "spec.alternateBackends.*"]
      .flatMap((pattern) => valuesAt(object, pattern))
      .filter(({ value }) => (textAt(value, "kind") ?? "Service") === "Service" && !textAt(value, "group"))
      // Traefik marks a service of another provider with an `@`.
      .filter(({ value }) => !textAt(value, "name")?.includes("@"))
      .flatMap(({ value, path }) =>
        toService(path, textAt(value, "name"), textAt(value, "namespace") ?? namespace, valueAt(value, ["port"])),
      )
  );
}

/** Utilization is a share of what is requested, so each container that counts must request the resource. */
function unrequestedOf(metric: Json, target: Workload, state: SandboxState): string | undefined {
  const {
    name,
    container,
    target: goal,
  } = { ...objectAt(metric, "resource"), ...objectAt(metric, "containerResource") };
  const spec = templateOf(target)?.spec;
  if (textAt(goal, "type") !== "Utilization" || !spec || spec.resources?.requests?.[String(name)]) return undefined;
  const sidecars = spec.initContainers?.filter(({ restartPolicy }) => restartPolicy === "Always") ?? [];
  const counted = [...spec.containers, ...sidecars].filter((each) => !container || each.name === container);
  if (counted.length === 0) return `has no container ${container}`;
  const defaults = state
    .inNamespace(limitRanges, target.metadata.namespace)
    .flatMap((range) => range.spec.limits ?? []);
  if (defaults.some(({ defaultRequest }) => defaultRequest?.[String(name)])) return undefined;
  const lacking = counted.find(({ resources: { requests, limits } }) => !{ ...limits, ...requests }[String(name)]);
  return lacking && `requests no ${name} for its container ${lacking.name}, so no utilization can be computed`;
}

function ofAutoscaler(object: JsonObject, namespace: string | undefined): Reference[] {
  const { apiVersion = "apps/v1", kind, name } = objectAt(object, "spec", "scaleTargetRef");
  const resource = workloadResourceOf({ apiVersion: String(apiVersion), kind: String(kind) });
  const lackIn = (target: KubeObject, state: SandboxState) =>
    listAt(object, "spec", "metrics")
      .map((metric) => unrequestedOf(metric, target as Workload, state))
      .find(Boolean);
  return resource ? [{ path: ["spec", "scaleTargetRef"], resource, name: String(name), namespace, lackIn }] : [];
}

function ofBinding(object: JsonObject, namespace: string | undefined): Reference[] {
  const { kind, name } = objectAt(object, "roleRef");
  const accounts = valuesAt(object, "subjects.*").filter(({ value }) => textAt(value, "kind") === serviceAccounts.kind);
  return [
    { path: ["roleRef"], resource: kind === roles.kind ? roles : clusterRoles, name: String(name), namespace },
    ...accounts.map(({ value, path }) => ({
      path,
      resource: serviceAccounts,
      name: textAt(value, "name") ?? "",
      namespace: textAt(value, "namespace") ?? namespace,
    })),
  ];
}

export const referringResources: readonly Resource[] = [
  ingresses,
  horizontalPodAutoscalers,
  roleBindings,
  clusterRoleBindings,
];

const routeGroups = ["gateway.networking.k8s.io", "route.openshift.io", "traefik.io", "traefik.containo.us"];

export const isRoute = (type: TypeMeta) =>
  routeGroups.includes(groupOf(type)) && /Route(TCP|UDP)?$/.test(type.kind ?? "");

export function referencesOf(object: JsonObject & TypeMeta, namespace: string | undefined): Reference[] {
  if (isRoute(object)) return ofRoute(object, namespace);
  if (isOfResource(object, ingresses)) return ofIngress(object, namespace);
  return isOfResource(object, horizontalPodAutoscalers)
    ? ofAutoscaler(object, namespace)
    : ofBinding(object, namespace);
}
