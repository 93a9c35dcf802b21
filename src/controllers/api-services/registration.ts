// The local APIServices: one for each built-in version of a group, and for each that a CRD serves.
import {
  apiServices,
  builtInResources,
  customResourceDefinitions,
  namespaces,
} from "../../model/generated/resources.ts";
import type { APIServiceSpec } from "../../model/generated/types.ts";
import { create, remove } from "../runner/actions.ts";
import { type Controller, trigger } from "../runner/controller.ts";
import type { Backends } from "./availability.ts";

const MANAGED_LABEL = "kube-aggregator.kubernetes.io/automanaged";

/** Upstream's priority for each built-in group, keyed by the first part of the group's name. */
const groupPriorities: Readonly<Record<string, number>> = {
  "": 18_000,
  apps: 17_800,
  events: 17_750,
  authentication: 17_700,
  authorization: 17_600,
  autoscaling: 17_500,
  batch: 17_400,
  certificates: 17_300,
  networking: 17_200,
  policy: 17_100,
  rbac: 17_000,
  storage: 16_800,
  admissionregistration: 16_700,
  apiextensions: 16_700,
  scheduling: 16_600,
  coordination: 16_500,
  node: 16_300,
  discovery: 16_200,
  resource: 16_200,
  flowcontrol: 16_100,
  storagemigration: 15_800,
};

const versionPriorities: Readonly<Record<string, number>> = {
  "v1.": 1,
  "v2.autoscaling": 30,
  "v1.resource.k8s.io": 21,
  "v1.flowcontrol.apiserver.k8s.io": 21,
};

const nameOf = ({ group, version }: { group?: string; version?: string }) => `${version}.${group}`;

const builtIn = new Map<string, APIServiceSpec>(
  builtInResources.flatMap(({ group, version }) => {
    const name = nameOf({ group, version });
    const groupPriorityMinimum = groupPriorities[group.split(".")[0] ?? ""];
    const versionPriority = versionPriorities[name] ?? 15;
    return groupPriorityMinimum ? [[name, { group, version, groupPriorityMinimum, versionPriority }]] : [];
  }),
);

export const registrationController = ({ isServedLocally }: Backends): Controller => ({
  name: "apiservice-registration",
  component: "apiservice-registration",
  fieldManager: "kube-apiserver",
  resource: apiServices,
  triggers: [
    // Every cluster has kube-system, so its arrival in the view starts the registration of the built-in versions.
    trigger(namespaces, ({ object }) => (object.metadata.name === "kube-system" ? builtIn.keys() : undefined)),
    trigger(apiServices, ({ object }) => [object.metadata.name]),
    trigger(customResourceDefinitions, ({ object, previous }) =>
      [object, previous ?? object].flatMap(({ spec: { group, versions } }) =>
        versions.map(({ name: version }) => nameOf({ group, version })),
      ),
    ),
  ],
  decide(name, { view }) {
    const [, version = "", group = ""] = /^([^.]*)\.(.*)$/.exec(name) ?? [];
    const isCustom = view
      .all(customResourceDefinitions)
      .some(({ spec }) => spec.group === group && spec.versions.some((each) => each.served && each.name === version));
    const spec =
      (isServedLocally(group, version) && builtIn.get(name)) ||
      (isCustom && { group, version, groupPriorityMinimum: 1_000, versionPriority: 100 });
    const existing = view.get(apiServices, { name });
    const managedAs = builtIn.has(name) ? "onstart" : "true";
    if (existing) {
      const isStale = !spec && existing.metadata.labels?.[MANAGED_LABEL] === managedAs;
      return isStale ? { reason: "nothing serves this version any more", steps: [remove(apiServices, existing)] } : {};
    }
    const labels = { [MANAGED_LABEL]: managedAs };
    const reason = builtIn.has(name)
      ? "this API version is built in"
      : "a CustomResourceDefinition serves this version";
    return spec ? { reason, steps: [create(apiServices, { metadata: { name, labels }, spec })] } : {};
  },
});
