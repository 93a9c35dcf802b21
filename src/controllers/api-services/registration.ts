// The local APIServices: one for each built-in version of a group, and for each that a CRD serves.
import type { View } from "../../informers/view.ts";
import {
  apiServices,
  builtInResources,
  customResourceDefinitions,
  namespaces,
} from "../../model/generated/resources.ts";
import type { APIService, APIServiceSpec } from "../../model/generated/types.ts";
import { deepEqual } from "../../model/values/json.ts";
import { create, remove, update } from "../runner/actions.ts";
import { type Controller, type Decision, trigger } from "../runner/controller.ts";
import type { Backends } from "./availability.ts";

const MANAGED_LABEL = "kube-aggregator.kubernetes.io/automanaged";
const ON_START = "onstart";
const ALWAYS = "true";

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

function customSpecOf(name: string, view: View): APIServiceSpec | undefined {
  const [, version = "", group = ""] = /^([^.]*)\.(.*)$/.exec(name) ?? [];
  const isServed = view
    .all(customResourceDefinitions)
    .some(({ spec }) => spec.group === group && spec.versions.some((each) => each.served && each.name === version));
  return isServed ? { group, version, groupPriorityMinimum: 1_000, versionPriority: 100 } : undefined;
}

/** Makes an APIService match `spec`, unless a user has taken it over by removing its label. */
function register(name: string, spec: APIServiceSpec | undefined, managedAs: string, existing?: APIService): Decision {
  if (!existing) {
    const metadata = { name, labels: { [MANAGED_LABEL]: managedAs } };
    const reason =
      managedAs === ON_START ? "this API version is built in" : "a CustomResourceDefinition serves this version";
    return spec ? { reason, steps: [create(apiServices, { metadata, spec })] } : {};
  }
  const label = existing.metadata.labels?.[MANAGED_LABEL];
  if (label !== ON_START && label !== ALWAYS) return {};
  if (!spec) return { reason: "nothing serves this version any more", steps: [remove(apiServices, existing)] };
  if (deepEqual({ group: "", ...existing.spec }, spec)) return {};
  return { reason: "the server manages this APIService", steps: [update(apiServices, { ...existing, spec })] };
}

export function registrationController({ isServedLocally }: Backends): Controller {
  /** As upstream, a built-in version is registered once for each start. Later changes, and a deletion, are left alone. */
  let awaitingStart: Set<string> | undefined;
  return {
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
      awaitingStart ??= new Set([...builtIn.keys(), ...view.all(apiServices).map(({ metadata }) => metadata.name)]);
      const existing = view.get(apiServices, { name });
      const known = builtIn.get(name);
      const builtInSpec = known && isServedLocally(known.group ?? "", known.version ?? "") ? known : undefined;
      const isOnStartOnly = builtInSpec || existing?.metadata.labels?.[MANAGED_LABEL] === ON_START;
      if (isOnStartOnly && !awaitingStart.has(name)) return {};
      const decision = register(
        name,
        builtInSpec ?? customSpecOf(name, view),
        builtInSpec ? ON_START : ALWAYS,
        existing,
      );
      if (!decision.steps) awaitingStart.delete(name);
      return decision;
    },
  };
}
