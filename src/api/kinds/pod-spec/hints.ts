/** Advice for fields that people often put in a pod spec, which is at `path`, when they belong elsewhere. */
export function podSpecHints(path: string): Record<string, string> {
  const ofContainers = ["env", "image", "imagePullPolicy", "ports", "volumeMounts", "livenessProbe", "readinessProbe"];
  return {
    ...Object.fromEntries(
      ofContainers.map((field) => [`${path}.${field}`, `${field} belongs to each of ${path}.containers`]),
    ),
    [`${path}.container`]: `the field is ${path}.containers, a list`,
    [`${path}.nodeAffinity`]: `nodeAffinity belongs under ${path}.affinity`,
    [`${path}.podAntiAffinity`]: `podAntiAffinity belongs under ${path}.affinity`,
  };
}

/** Advice for fields that people often misplace in a workload, whose own spec is at `path`. */
export function templateHints(path = "spec"): Record<string, string> {
  const ofPods = [
    "containers",
    "volumes",
    "nodeSelector",
    "tolerations",
    "affinity",
    "serviceAccountName",
    "restartPolicy",
  ];
  return {
    ...podSpecHints(`${path}.template.spec`),
    ...Object.fromEntries(ofPods.map((field) => [`${path}.${field}`, `${field} belongs under ${path}.template.spec`])),
  };
}
