// The built-in admission plugins: what they add, and the words with which they refuse.
import { container, merge, pod, template } from "./support.ts";

const sized = (resources, rest = {}) => pod("p", { containers: [container({ resources })], ...rest });
const claim = (storage, rest = {}) => ({
  metadata: { name: "c" },
  spec: { accessModes: ["ReadWriteOnce"], storageClassName: "gold", resources: { requests: { storage } }, ...rest },
});
const essence = ({ metadata, spec }) => ({ annotations: metadata.annotations, spec });

async function quotas({ ask, send, until, settle, core, group, minor }) {
  const service = (spec) => ({
    metadata: { name: "s" },
    spec: {
      ports: [
        { name: "a", port: 1 },
        { name: "b", port: 2 },
      ],
      ...spec,
    },
  });
  const big = {
    requests: { cpu: "2", memory: "1Gi", "ephemeral-storage": "1Gi" },
    limits: { cpu: "3", memory: "2Gi", "a.b/gpu": "2", "hugepages-2Mi": "4Mi" },
  };
  const far = {
    podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey: "a", namespaces: ["x"] }] },
  };
  const pods = [
    pod("p"),
    sized(big),
    sized(big, { activeDeadlineSeconds: 5 }),
    pod("p", { affinity: far }),
    pod("p", { priorityClassName: "system-node-critical" }),
    pod("p", { initContainers: [container({ name: "init", resources: big })] }),
    pod("p", { resources: { limits: { cpu: "2", memory: "1Gi" } } }),
  ];
  const scope = (scopeName, operator, values) => ({
    hard: { pods: "0" },
    scopeSelector: { matchExpressions: [{ scopeName, operator, values }] },
  });
  const trials = [
    [
      `${core}/pods`,
      pods,
      [
        { hard: { cpu: "1", "limits.memory": "1Gi" } },
        { hard: { "requests.a.b/gpu": "1", "hugepages-2Mi": "2Mi", "requests.ephemeral-storage": "1" } },
        { hard: { "count/pods": "0" } },
        ...["BestEffort", "NotBestEffort", "Terminating", "NotTerminating", "CrossNamespacePodAffinity"].map(
          (name) => ({ hard: { pods: "0" }, scopes: [name] }),
        ),
        scope("PriorityClass", "Exists"),
        scope("PriorityClass", "NotIn", ["system-node-critical"]),
      ],
    ],
    [
      `${core}/services`,
      [
        service({ type: "NodePort" }),
        service({ type: "LoadBalancer" }),
        service({ type: "LoadBalancer", allocateLoadBalancerNodePorts: false }),
      ],
      [
        { hard: { "services.nodeports": "1", "services.loadbalancers": "0" } },
        { hard: { services: "0", "count/services": "0" } },
      ],
    ],
    [
      `${core}/persistentvolumeclaims`,
      [claim("2Gi"), claim("1500m"), claim("1", { volumeAttributesClassName: "v" })],
      [
        {
          hard: {
            "requests.storage": "1",
            "gold.storageclass.storage.k8s.io/requests.storage": "1Gi",
            "gold.storageclass.storage.k8s.io/persistentvolumeclaims": "0",
          },
        },
        ...(minor >= 33
          ? [{ ...scope("VolumeAttributesClass", "In", ["v"]), hard: { persistentvolumeclaims: "0" } }]
          : []),
      ],
    ],
    [
      `${core}/configmaps`,
      [{ metadata: { generateName: "gen-" } }],
      [{ hard: { configmaps: "1", "count/nothings.a.b": "1" } }],
    ],
    [
      `${group("rbac.authorization.k8s.io")}/roles`,
      [{ metadata: { name: "r" } }],
      [{ hard: { "count/roles.rbac.authorization.k8s.io": "0" } }],
    ],
  ];
  for (const [path, objects, specs] of trials) {
    for (const spec of specs) {
      const title = JSON.stringify(spec);
      await send("POST", `${core}/resourcequotas`, { metadata: { name: "q" }, spec });
      await until(`${core}/resourcequotas/q`, ({ status }) => status.hard);
      await settle();
      await ask(title, "GET", `${core}/resourcequotas/q`, undefined, {}, ({ status }) => status);
      for (const [index, object] of objects.entries())
        await ask(`${title} ${index}`, "POST", `${path}?dryRun=All`, object, {}, () => "admitted");
      await send("DELETE", `${core}/resourcequotas/q`);
    }
  }
}

// Upstream lists the faults of several resources in no fixed order, so the range bounds only one.
async function limits({ ask, send, settle, core }) {
  const bounds = { min: { cpu: "100m" }, max: { cpu: "1" }, maxLimitRequestRatio: { cpu: "2" } };
  const pods = [
    pod("p"),
    sized({ requests: { cpu: "10m" } }),
    sized({ requests: { cpu: "2" } }),
    sized({ limits: { cpu: "2", memory: "2Gi" } }),
    sized({ requests: { cpu: "0" }, limits: { cpu: "1" } }),
    sized({ requests: { cpu: "300m", memory: "1Mi" }, limits: { cpu: "1", memory: "1Mi" } }),
    pod("p", { initContainers: [container({ name: "init" })] }),
  ];
  for (const type of ["Container", "Pod"]) {
    const storage = { type: "PersistentVolumeClaim", min: { storage: "1Gi" }, max: { storage: "2Gi" } };
    await send("POST", `${core}/limitranges`, {
      metadata: { name: "l" },
      spec: { limits: [{ type, ...bounds }, storage] },
    });
    await settle();
    for (const [index, each] of pods.entries())
      await ask(`${type} limits ${index}`, "POST", `${core}/pods?dryRun=All`, each, {}, essence);
    for (const size of ["1", "3Gi"])
      await ask(`a claim of ${size}`, "POST", `${core}/persistentvolumeclaims?dryRun=All`, claim(size));
    await send("DELETE", `${core}/limitranges/l`);
  }
  await settle();
}

async function classes({ ask, send, install, settle, core, namespace: name }) {
  await install("/apis/scheduling.k8s.io/v1/priorityclasses", {
    metadata: { name },
    value: 7,
    preemptionPolicy: "Never",
  });
  const scheduling = { nodeSelector: { a: "b" }, tolerations: [{ key: "t", operator: "Exists" }] };
  await install("/apis/node.k8s.io/v1/runtimeclasses", {
    metadata: { name },
    handler: "h",
    overhead: { podFixed: { cpu: "1" } },
    scheduling,
  });
  await send("POST", `${core}/serviceaccounts`, {
    metadata: { name: "quiet" },
    automountServiceAccountToken: false,
    imagePullSecrets: [{ name: "i" }],
  });
  await settle();
  const mounts = [{ name: "v", mountPath: "/var/run/secrets/kubernetes.io/serviceaccount" }];
  const auto = { automountServiceAccountToken: undefined };
  const specs = [
    { priorityClassName: name },
    { priorityClassName: "none" },
    { priority: 3 },
    { priorityClassName: name, priority: 3 },
    { priorityClassName: name, preemptionPolicy: "PreemptLowerPriority" },
    { preemptionPolicy: "Never" },
    { runtimeClassName: name },
    { runtimeClassName: "none" },
    { runtimeClassName: name, nodeSelector: { a: "c" } },
    { runtimeClassName: name, overhead: { cpu: "2" } },
    { overhead: { cpu: "2" } },
    { runtimeClassName: name, tolerations: [{ operator: "Exists" }] },
    { runtimeClassName: name, tolerations: [{ key: "t", value: "v" }] },
    auto,
    { serviceAccountName: "none" },
    { ...auto, serviceAccount: "quiet" },
    { serviceAccountName: "quiet", automountServiceAccountToken: true, imagePullSecrets: [{ name: "j" }] },
    { ...auto, containers: [container({ volumeMounts: mounts })], volumes: [{ name: "v" }] },
  ];
  for (const [index, spec] of specs.entries())
    await ask(`pod ${index} ${JSON.stringify(spec)}`, "POST", `${core}/pods?dryRun=All`, pod("p", spec), {}, essence);
  const annotations = { "kubernetes.io/config.mirror": "x" };
  for (const spec of [
    {},
    { serviceAccountName: "quiet" },
    { imagePullSecrets: [{ name: "i" }] },
    { volumes: [{ name: "v", secret: { secretName: "s" } }] },
    { containers: [container({ envFrom: [{ secretRef: { name: "s" } }] })] },
    { volumes: [{ name: "v", projected: { sources: [{ serviceAccountToken: { path: "t" } }] } }] },
  ])
    await ask(
      `mirror ${JSON.stringify(spec)}`,
      "POST",
      `${core}/pods?dryRun=All`,
      pod("p", { nodeName: "n", ...spec }, { annotations }),
      {},
      essence,
    );
}

async function security({ ask, send, settle, core, group }) {
  const securityContext = {
    privileged: true,
    runAsUser: 0,
    runAsNonRoot: false,
    capabilities: { add: ["SYS_ADMIN", "CHOWN"] },
    seccompProfile: { type: "Unconfined" },
    appArmorProfile: { type: "Unconfined" },
    seLinuxOptions: { type: "x", user: "u" },
  };
  const wild = {
    hostPID: true,
    hostIPC: true,
    securityContext: { runAsUser: 0, sysctls: [{ name: "vm.swappiness", value: "1" }] },
    volumes: [
      { name: "h", hostPath: { path: "/" } },
      { name: "n", nfs: { server: "s", path: "/" } },
    ],
    containers: [
      container({
        securityContext,
        ports: [{ containerPort: 1, hostPort: 1 }],
        livenessProbe: { tcpSocket: { host: "h", port: 1 } },
      }),
      container({ name: "second", securityContext }),
    ],
  };
  await send("POST", `${core}/pods`, pod("old", wild));
  await send("POST", `${core}/pods`, pod("plain"));
  await send("POST", `${core}/pods`, pod("plain-too"));
  const labels = (modes) => ({
    metadata: {
      labels: Object.fromEntries(
        Object.entries(modes).map(([mode, level]) => [`pod-security.kubernetes.io/${mode}`, level]),
      ),
    },
  });
  for (const modes of [
    { enforce: "x" },
    { "enforce-version": "1" },
    { other: "x" },
    { warn: "restricted" },
    { enforce: "baseline" },
    { enforce: "restricted", warn: null },
    { "enforce-version": "v1.22" },
  ]) {
    const title = JSON.stringify(modes);
    await ask(title, "PATCH", core, labels(modes), merge, () => "labelled");
    await settle();
    for (const [name, spec] of Object.entries({ plain: {}, wild }))
      await ask(`${title} ${name}`, "POST", `${core}/pods?dryRun=All`, pod("p", spec), {}, () => "admitted");
    const deployment = { metadata: { name: "d" }, spec: { selector: { matchLabels: { a: "b" } }, template } };
    await ask(
      `${title} deployment`,
      "POST",
      `${group("apps")}/deployments?dryRun=All`,
      deployment,
      {},
      () => "admitted",
    );
    await ask(
      `${title} relabel`,
      "PATCH",
      `${core}/pods/old?dryRun=All`,
      { metadata: { labels: { a: "b" } } },
      merge,
      () => "admitted",
    );
  }
}

export const topics = [quotas, limits, classes, security];
