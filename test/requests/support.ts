export const as = (kind, type = "application/json") => ({ accept: `${type};as=${kind};g=meta.k8s.io;v=v1` });
export const typed = (type) => ({ "content-type": `application/${type}` });
export const merge = typed("merge-patch+json");
export const strategic = typed("strategic-merge-patch+json");
export const jsonPatch = typed("json-patch+json");
export const apply = typed("apply-patch+yaml");

export const objectOf =
  (apiVersion, kind) =>
  (name, rest = {}) => ({ apiVersion, kind, ...rest, metadata: { name, ...rest.metadata } });
export const configMap = objectOf("v1", "ConfigMap");

export const container = (rest = {}) => ({ name: "main", image: "nginx:1", ...rest });
/** Nothing schedules it, so only the requests change it. */
export const pod = (name, spec = {}, metadata = {}) =>
  objectOf("v1", "Pod")(name, {
    metadata,
    spec: { containers: [container()], schedulerName: "none", automountServiceAccountToken: false, ...spec },
  });
export const template = { metadata: { labels: { a: "b" } }, spec: { containers: [container()] } };
