// Random changes to one workload, each in a namespace of its own. Their failures need no real kubelet.
import { fnv32, seededRandom } from "../../../src/model/interfaces/random.ts";
import { workload } from "../../support/cluster.ts";
import { onePodPerNode, quota, rolling } from "../../support/plan.ts";

const containerOf = ({ spec }) => spec.template.spec.containers[0];
const annotate = ({ spec }, key, value) => Object.assign(spec.template.metadata.annotations, { [key]: value });

const strategies = {
  Deployment: [
    undefined,
    undefined,
    { type: "Recreate" },
    rolling(1, 0),
    rolling(0, 1),
    rolling("50%", "50%"),
    rolling(2, 1),
  ],
  StatefulSet: [
    undefined,
    undefined,
    { type: "OnDelete" },
    { rollingUpdate: { partition: 1 } },
    { rollingUpdate: { partition: 2 } },
  ],
  DaemonSet: [undefined, { type: "OnDelete" }, rolling(1, 0), rolling(0, 2)],
};

const newImage = (object) => Object.assign(containerOf(object), { image: "app:2" });
const edits = {
  nothing: () => {},
  image: newImage,
  "image again": newImage,
  variable: (object) => Object.assign(containerOf(object), { env: [{ name: "A", value: "1" }] }),
  label: ({ metadata }) => Object.assign(metadata, { labels: { team: "shop" } }),
  "explicit default": ({ spec }) => Object.assign(spec.template.spec, { dnsPolicy: "ClusterFirst" }),
  replicas: ({ spec }, pick) => spec.replicas && Object.assign(spec, { replicas: pick([0, 1, 2, 3, 4, 5]) }),
  "no replicas": ({ spec }) => delete spec.replicas,
  minReadySeconds: (object) => Object.assign(object.spec, { minReadySeconds: 1 }) && newImage(object),
  "missing image": (object) => Object.assign(containerOf(object), { image: "app:does-not-exist" }),
  "never ready": (object) => annotate(object, "sim.wherry/ready", "false"),
  "too large": (object) => Object.assign(containerOf(object), { resources: { requests: { cpu: "64" } } }),
  selector: ({ spec }) =>
    [spec.selector.matchLabels, spec.template.metadata.labels].map((labels) => Object.assign(labels, { tier: "a" })),
};

/** Annotates the template with a hash of itself, so that a pod shows which template it came from. */
function withTemplateHash(object) {
  const { metadata, spec } = object.spec.template;
  const { dnsPolicy: _default, ...significant } = spec;
  const copy = structuredClone(object);
  annotate(copy, "template", String(fnv32(JSON.stringify([metadata, significant]))));
  return copy;
}

export const templateHashOf = ({ metadata }) => metadata.annotations.template;

export function randomChange(seed) {
  const random = seededRandom(seed);
  const pick = (choices) => choices[random.below(choices.length)];
  const name = `change-${seed}`;
  const kind = pick(["Deployment", "Deployment", "Deployment", "StatefulSet", "StatefulSet", "DaemonSet"]);
  const constraint = pick([
    undefined,
    undefined,
    undefined,
    kind === "DaemonSet" ? "host port" : "anti-affinity",
    "quota",
  ]);
  const replicas = kind === "DaemonSet" ? undefined : constraint ? 3 : pick([1, 2, 3, 4]);
  const old = workload(kind, name, {
    replicas,
    annotations: {},
    podSpec: constraint === "anti-affinity" ? onePodPerNode(name) : {},
    [kind === "Deployment" ? "strategy" : "updateStrategy"]: pick(strategies[kind]),
  });
  if (constraint === "host port") containerOf(old).ports = [{ containerPort: 80, hostPort: 10_000 + (seed % 50_000) }];
  const changed = structuredClone(old);
  const chosen = Array.from({ length: pick([1, 1, 2]) }, () => pick(Object.keys(edits)));
  for (const edit of chosen) edits[edit](changed, pick);

  const inNamespace = (object) => ({ ...object, metadata: { ...object.metadata, namespace: name } });
  return {
    name,
    title: [name, kind, constraint, ...chosen].filter(Boolean).join(", "),
    setup: [
      { apiVersion: "v1", kind: "Namespace", metadata: { name } },
      ...(constraint === "quota" ? [inNamespace(quota({ pods: "3" }))] : []),
    ],
    old: inNamespace(withTemplateHash(old)),
    changed: inNamespace(withTemplateHash(changed)),
  };
}
