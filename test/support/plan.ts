import { stringify } from "yaml";
import { parseManifests } from "../../src/manifests/index.ts";
import { plan } from "../../src/plan/plan.ts";

export const yamlOf = (objects) =>
  objects.map((object) => stringify(object, { aliasDuplicateObjects: false })).join("---\n");

export const manifestsOf = (objects, file = "new.yaml") =>
  parseManifests(yamlOf(objects), file, { checksValues: false });

/** Plans from one set of objects to another. `of` finds an object's plan by its name and, optionally, its kind. */
export async function planOf(from, to, options = {}) {
  const result = await plan({ history: manifestsOf(from, "old.yaml"), manifests: manifestsOf(to), ...options });
  const of = (name, kind = undefined) =>
    result.objects.find((object) => object.name === name && (!kind || object.kind === kind));
  return {
    ...result,
    of,
    codes: result.objects.flatMap(({ findings }) => findings.map(({ code }) => code)),
    /** The text of the line that a finding points at. */
    lineOf: ({ line }) => yamlOf(to).split("\n")[line - 1].trim(),
  };
}

const object =
  (apiVersion, kind) =>
  (name, rest = {}, metadata = {}) => ({ apiVersion, kind, metadata: { name, ...metadata }, ...rest });

export const configMap = object("v1", "ConfigMap");
export const secret = object("v1", "Secret");
export const quota = (hard) => object("v1", "ResourceQuota")("quota", { spec: { hard } });
export const service = (name, selector, targetPort = 80) =>
  object("v1", "Service")(name, { spec: { selector, ports: [{ port: 80, targetPort }] } });
export const autoscaler = (name, minReplicas) =>
  object("autoscaling/v2", "HorizontalPodAutoscaler")(name, {
    spec: { scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name }, minReplicas, maxReplicas: 9 },
  });

/** Options for `workload` that give its pods one container with this image and these fields. */
export const running = (image, container = {}, spec = {}) => ({
  podSpec: { containers: [{ name: "main", image, ...container }], ...spec },
});

export const onePodPerNode = (app) => ({
  affinity: {
    podAntiAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: [
        { topologyKey: "kubernetes.io/hostname", labelSelector: { matchLabels: { app } } },
      ],
    },
  },
});

export const claims = (storage) => [
  { metadata: { name: "data" }, spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage } } } },
];

export const rolling = (maxSurge, maxUnavailable) => ({
  type: "RollingUpdate",
  rollingUpdate: { maxSurge, maxUnavailable },
});

/** Defines a custom kind in the group `example.com` that takes any fields. */
export function customResourceDefinition(kind, plural, schema = {}) {
  const openAPIV3Schema = { type: "object", "x-kubernetes-preserve-unknown-fields": true, ...schema };
  const versions = [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema } }];
  return object("apiextensions.k8s.io/v1", "CustomResourceDefinition")(`${plural}.example.com`, {
    spec: { group: "example.com", scope: "Namespaced", names: { kind, plural }, versions },
  });
}

export const customObject = (kind, ...rest) => object("example.com/v1", kind)(...rest);

export const claim = (name, spec = {}) =>
  object("v1", "PersistentVolumeClaim")(name, { spec: { ...claims("1Gi")[0].spec, ...spec } });

/** Options for `workload` that mount a claim. */
export const mounting = (claimName, image = "app:1") =>
  running(
    image,
    { volumeMounts: [{ name: "data", mountPath: "/data" }] },
    { volumes: [{ name: "data", persistentVolumeClaim: { claimName } }] },
  );

/** A line for each error and each warning of a plan. */
export const problemsOf = ({ objects }) =>
  objects.flatMap(({ name, findings }) =>
    findings.filter(({ severity }) => severity !== "info").map(({ severity, code }) => `${severity} ${code} ${name}`),
  );
