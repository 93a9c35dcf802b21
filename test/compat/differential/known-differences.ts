// The cases in which Wherry answers differently from upstream, and what it must answer in each.
import { formatPath } from "../../../src/model/schema/decode-error.ts";
import { testedRelease } from "../../support/reference.ts";
import { type Answer, differences, HUNG_UP } from "./answers.ts";
import type { Step } from "./trials.ts";

export interface Comparison {
  kind: string;
  step: Step;
  wherry: Answer;
  reference: Answer;
}

export interface KnownDifference {
  reason: string;
  /** The minor versions of the first and last release in which the example shows the difference. */
  since?: number;
  until?: number;
  /** Whether this difference accounts for the whole gap between two answers. It must check Wherry's answer too. */
  explains(comparison: Comparison): boolean;
  /** One request that shows the difference, with each server's status code and causes. */
  example: {
    seed: string | object;
    before?: Step[];
    step: Step;
    wherry: (number | string)[];
    reference: (number | string)[];
  };
}

const touches = ([, mutations = []]: Step, field: RegExp) => mutations.some(([path]) => field.test(path.join(".")));
const causesExcept = ({ causes = [] }: Answer, cause: RegExp) => causes.filter((each) => !cause.test(each)).join();
const hasCause = ({ causes = [] }: Answer, cause: RegExp) => causes.some((each) => cause.test(each));

/** Both refuse the object, and Wherry gives the reference's causes and this one. */
const addsCause = (cause: RegExp, { wherry, reference }: Comparison) =>
  reference.code === 422 && hasCause(wherry, cause) && causesExcept(wherry, cause) === causesExcept(reference, cause);

/** Wherry answers as upstream does to a real write: 500 for the health check's port, and one cause for any other. */
function refusesNodePort({ step: [, mutations = []], wherry }: Comparison): boolean {
  return mutations.some(([path, port]) => {
    if (!port || (port >= 30_000 && port <= 32_767)) return false;
    if (path.at(-1) === "healthCheckNodePort") return wherry.code === 500;
    return path.at(-1) === "nodePort" && wherry.causes?.join() === `${formatPath(path)} Invalid`;
  });
}

const SCHEMA = ["spec", "versions", 0, "schema", "openAPIV3Schema"];
const ITEMS = "spec.validation.openAPIV3Schema.properties[a].items";
const definition = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: "things.example.com" },
  spec: {
    group: "example.com",
    scope: "Namespaced",
    names: { kind: "Thing", plural: "things" },
    versions: [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema: { type: "object" } } }],
  },
};

export const knownDifferences: KnownDifference[] = [
  {
    reason: "a CRD whose schema is malformed is refused with other causes",
    explains: ({ kind, step, wherry, reference }) =>
      kind === "CustomResourceDefinition" &&
      touches(step, /openAPIV3Schema/) &&
      wherry.code === 422 &&
      reference.code === 422 &&
      causesExcept(wherry, /openAPIV3Schema/) === causesExcept(reference, /openAPIV3Schema/),
    example: {
      seed: definition,
      step: [
        "create",
        [
          [
            [...SCHEMA, "properties"],
            {
              a: { type: "array", items: "text", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["k"] },
            },
          ],
        ],
      ],
      wherry: [422, `${ITEMS} Required`],
      reference: [422, `${ITEMS} Required`, `${ITEMS} Invalid`],
    },
  },
  {
    reason: "a field whose gate is off is dropped at once, so it starts no generation",
    since: 34,
    until: 35,
    explains: ({ kind, wherry, reference }) =>
      ["EndpointSlice", "ResourceSlice"].includes(kind) &&
      differences(wherry, reference).join() === ".object.metadata.generation: Wherry 1, reference 2",
    example: {
      seed: "resource.k8s.io/v1 ResourceSlice node-a",
      step: ["update", [[["spec", "devices", 0, "allNodes"], false]]],
      wherry: [200],
      reference: [200],
    },
  },
  {
    reason: "a dry run checks the range of a node port, as a real write does",
    explains: refusesNodePort,
    example: {
      seed: "v1 Service balanced",
      step: ["create", [[["spec", "ports", 1, "nodePort"], 7]]],
      wherry: [422, "spec.ports[1].nodePort Invalid"],
      reference: [201],
    },
  },
  {
    reason: "faults in metadata are listed beside those in the spec, which upstream reports alone for these kinds",
    explains: (comparison) =>
      ["PodDisruptionBudget", "CertificateSigningRequest"].includes(comparison.kind) &&
      addsCause(/^metadata\./, comparison),
    example: {
      seed: "policy/v1 PodDisruptionBudget web",
      step: [
        "create",
        [
          [["metadata", "name"], ""],
          [["spec", "maxUnavailable"], -1],
        ],
      ],
      wherry: [422, "metadata.name Required", "spec Invalid", "spec.maxUnavailable Invalid"],
      reference: [422, "spec Invalid", "spec.maxUnavailable Invalid"],
    },
  },
  {
    reason: "a Job's name that is too long for a label is also refused in the labels that the Job inherits",
    explains: (comparison) => comparison.kind === "Job" && addsCause(/^metadata\.labels /, comparison),
    example: {
      seed: "batch/v1 Job indexed",
      step: ["create", [[["metadata", "name"], "x".repeat(64)]]],
      wherry: [422, "metadata.labels Invalid", "spec.template.labels Invalid", "metadata.name Invalid"],
      reference: [422, "spec.template.labels Invalid", "metadata.name Invalid"],
    },
  },
  {
    reason: "the causes about metadata come in another order",
    explains: ({ wherry, reference }) =>
      reference.code === 422 &&
      wherry.causes?.toSorted().join() === reference.causes?.toSorted().join() &&
      causesExcept(wherry, /^metadata\./) === causesExcept(reference, /^metadata\./),
    example: {
      seed: "events.k8s.io/v1 Event modern",
      step: ["create", [[["action"]], [["metadata"], {}]]],
      wherry: [422, "metadata.name Required", "action Required"],
      reference: [422, "action Required", "metadata.name Required"],
    },
  },
  {
    reason: "the causes of the rules that upstream has made declarative come in another order",
    since: 37,
    explains: ({ wherry, reference }) =>
      testedRelease.minor >= 37 &&
      reference.code === 422 &&
      wherry.causes?.toSorted().join() === reference.causes?.toSorted().join(),
    example: {
      seed: "rbac.authorization.k8s.io/v1 Role team:reader",
      step: ["create", [[["rules", 0], {}]]],
      wherry: [422, "rules[0].verbs Required", "rules[0].apiGroups Required", "rules[0].resources Required"],
      reference: [422, "rules[0].apiGroups Required", "rules[0].resources Required", "rules[0].verbs Required"],
    },
  },
  {
    reason: "data sources that disagree are one cause, which upstream lists twice",
    until: 33,
    explains: ({ kind, step, wherry, reference }) =>
      testedRelease.minor <= 33 &&
      kind === "PersistentVolumeClaim" &&
      touches(step, /^spec\.dataSource/) &&
      hasCause(wherry, /^spec Invalid$/) &&
      wherry.causes?.join() === [...new Set(reference.causes)].join(),
    example: {
      seed: "v1 PersistentVolumeClaim bound",
      step: ["update", [[["spec", "dataSource", "name"], "other"]]],
      wherry: [422, "spec Invalid", "spec Forbidden"],
      reference: [422, "spec Invalid", "spec Invalid", "spec Forbidden"],
    },
  },
  {
    reason: "a bound claim whose requests are emptied gets the causes of one whose requests are removed",
    explains: (comparison) =>
      comparison.kind === "PersistentVolumeClaim" &&
      touches(comparison.step, /^spec\.resources\.requests/) &&
      addsCause(/^spec Forbidden$/, comparison),
    example: {
      seed: "v1 PersistentVolumeClaim bound",
      before: [["status"]],
      step: ["update", [[["spec", "resources", "requests", "storage"]]]],
      wherry: [422, "spec.resources[storage] Required", "spec Forbidden", "spec.resources.requests.storage Forbidden"],
      reference: [422, "spec.resources[storage] Required", "spec.resources.requests.storage Forbidden"],
    },
  },
  {
    reason: "a success policy without completions is refused, where upstream panics and drops the connection",
    explains: ({ kind, wherry, reference }) =>
      kind === "Job" && reference.code === HUNG_UP && hasCause(wherry, /^spec\.completions Required$/),
    example: {
      seed: "batch/v1 Job indexed",
      step: ["create", [[["spec", "completions"]], [["spec", "successPolicy", "rules"], [{ succeededCount: 0 }]]]],
      wherry: [422, "spec.completions Required"],
      reference: [HUNG_UP],
    },
  },
];
