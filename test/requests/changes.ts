// What the release notes say has changed from one release to another.
import { as, container, merge, objectOf, pod, strategic } from "./support.ts";

const DEFINITIONS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const admitted = () => "admitted";

async function topology({ ask, send, install, settle, core, namespace: name }) {
  const zone = "topology.kubernetes.io/zone";
  const labels = { [zone]: "z", "topology.kubernetes.io/region": "r", "topology.kubernetes.io/rack": "k", a: "b" };
  await install("/api/v1/nodes", { metadata: { name, labels } });
  await settle();
  const labelsOf = ({ metadata }) => metadata.labels ?? {};
  for (const nodeName of [name, "none"]) {
    const draft = pod("p", { nodeName }, { labels: { [zone]: "own" } });
    await ask(`create on ${nodeName}`, "POST", `${core}/pods?dryRun=All`, draft, {}, labelsOf);
  }
  for (const [title, path] of Object.entries({ sub: "pods/sub/binding", old: "bindings", untyped: "bindings" })) {
    const target = { name, kind: title === "untyped" ? undefined : "Node" };
    await send("POST", `${core}/pods`, pod(title, {}, { labels: { [zone]: "own", c: "d" } }));
    await send("POST", `${core}/${path}`, { metadata: { name: title, labels: { c: "e", f: "g" } }, target });
    await ask(`${title}: bound through ${path}`, "GET", `${core}/pods/${title}`, undefined, {}, labelsOf);
  }
}

async function resizing({ ask, send, install, settle, core, namespace }) {
  const resources = (cpu, memory = "1Mi") => ({ requests: { cpu, memory } });
  const allocatable = { cpu: "2", memory: "1Gi" };
  const nodes = {
    linux: [{ "kubernetes.io/os": "linux" }, allocatable],
    windows: [{ "kubernetes.io/os": "windows" }, allocatable],
    declaring: [
      {},
      allocatable,
      ["InPlacePodLevelResourcesVerticalScaling", "InPlacePodVerticalScalingInitContainers"],
    ],
    bare: [],
    absent: undefined,
  };
  const sized = (name, ...amounts) => container({ name, resources: resources(...amounts) });
  const changes = {
    nothing: {},
    fitting: { containers: [sized("main", "1900m")] },
    "too much cpu": { containers: [sized("main", "1950m")] },
    "too much of both": { containers: [sized("main", "3", "2Gi")] },
    "a sidecar": { initContainers: [sized("side", "200m")] },
    "an init container": { initContainers: [sized("init", "1")] },
    "the whole pod": { resources: resources("1500m", "10Mi") },
  };
  for (const [title, node] of Object.entries(nodes)) {
    const nodeName = `${namespace}-${title}`;
    if (node)
      await install("/api/v1/nodes", {
        metadata: { name: nodeName, labels: node[0] },
        status: { allocatable: node[1], declaredFeatures: node[2] },
      });
    const spec = {
      nodeName,
      containers: [sized("main", "100m"), sized("other", "50m")],
      initContainers: [sized("init", "100m"), { ...sized("side", "50m"), restartPolicy: "Always" }],
    };
    await send("POST", `${core}/pods`, pod(title, spec));
    await settle();
    for (const [change, spec] of Object.entries(changes))
      await ask(
        `resize on ${title}: ${change}`,
        "PATCH",
        `${core}/pods/${title}/resize?dryRun=All`,
        { spec },
        strategic,
        admitted,
      );
  }
}

async function security({ ask, send, settle, core }) {
  const sysctls = ["tcp_rmem", "tcp_slow_start_after_idle", "tcp_notsent_lowat"].map((name) => ({
    name: `net.ipv4.${name}`,
    value: "1",
  }));
  const securityContext = { runAsUser: 0, runAsNonRoot: false, procMount: "Unmasked" };
  const specs = {
    sysctls: { securityContext: { sysctls } },
    "user namespace": { hostUsers: false, containers: [container({ securityContext })] },
    "probe host": { containers: [container({ livenessProbe: { tcpSocket: { host: "h", port: 1 } } })] },
    image: { volumes: [{ name: "v", image: { reference: "a" } }] },
  };
  for (const level of ["baseline", "restricted"]) {
    for (const version of ["latest", "v1.33", "v1.34", "v1.35", "v1.36", "v1.99"]) {
      const labels = {
        "pod-security.kubernetes.io/enforce": level,
        "pod-security.kubernetes.io/enforce-version": version,
      };
      await send("PATCH", core, { metadata: { labels } }, merge);
      await settle();
      for (const [title, spec] of Object.entries(specs))
        await ask(
          `${level} ${version} ${title}`,
          "POST",
          `${core}/pods?dryRun=All`,
          pod("p", spec),
          {},
          admitted,
          ({ message, reason }) => (reason === "Invalid" ? reason : message),
        );
    }
  }
  await send("PATCH", core, { metadata: { labels: null } }, merge);
}

async function definitions({ ask, send, install, until, settle, group, namespace }) {
  const name = `${namespace}.example.com`;
  const number = (type, format) => ({ type, format });
  const properties = {
    int32: number("integer", "int32"),
    int64: number("integer", "int64"),
    float: number("number", "float"),
    double: number("number", "double"),
    crossed: number("number", "int32"),
    short: { type: "string", format: "k8s-short-name" },
    long: { type: "string", format: "k8s-long-name" },
  };
  const version = (name, storage, served, properties) => ({
    name,
    storage,
    served,
    schema: { openAPIV3Schema: { type: "object", properties } },
  });
  const names = { kind: "Gauge", plural: "gauges", shortNames: ["gg"] };
  const versions = [
    version("v2", false, true, {}),
    version("v1", true, true, properties),
    version("v3", false, false, {}),
  ];
  const draft = { metadata: { name: `gauges.${name}` }, spec: { group: name, scope: "Namespaced", names, versions } };
  await ask("formats", "POST", `${DEFINITIONS}?dryRun=All`, draft, {}, admitted);
  await install(DEFINITIONS, draft);
  const path = `${DEFINITIONS}/gauges.${name}`;
  const gauges = `${group(name)}/gauges`;
  await until(gauges, ({ items }) => items);
  await settle();
  await ask("a definition's status", "GET", path, undefined, {}, ({ status }) => status);
  await ask("a definition's table", "GET", `${path}?includeObject=None`, undefined, as("Table"));
  const values = [
    { int32: 2 ** 31 - 1 },
    { int32: 2 ** 31 },
    { int32: -(2 ** 31) - 1 },
    { int32: 1.5 },
    { int64: 2 ** 53 - 1 },
    { int64: 1e30 },
    { float: 3e38 },
    { float: 4e38 },
    { float: -4e38 },
    { float: 1e-60 },
    { double: 1e300 },
    { crossed: 2 ** 31 },
    { crossed: 0.5 },
    { short: "a.b" },
    { long: "A" },
  ];
  for (const value of values)
    await ask(
      `gauge ${JSON.stringify(value)}`,
      "POST",
      `${gauges}?dryRun=All`,
      objectOf(`${name}/v1`, "Gauge")("g", value),
      {},
      admitted,
    );
  await send("PATCH", path, { spec: { versions: versions.slice(0, 2) } }, merge);
  await settle();
  await ask("a changed definition's status", "GET", path, undefined, {}, ({ status }) => status);
  await send("PATCH", path, { spec: { names: { shortNames: ["gge"] } } }, merge);
  await settle();
  await ask("a renamed definition's status", "GET", path, undefined, {}, ({ status }) => status);
  await ask(
    "write a negative generation",
    "PATCH",
    `${path}/status?dryRun=All`,
    { status: { observedGeneration: -1 } },
    merge,
    ({ status }) => status.observedGeneration ?? "dropped",
  );
  await ask("delete a definition", "DELETE", path, undefined, {}, ({ status }) => status);
}

async function odds({ ask, send, core }) {
  for (const version of ["v2", "v2beta1"]) {
    const accept = `application/json;g=apidiscovery.k8s.io;v=${version};as=APIGroupDiscoveryList`;
    for (const each of [accept, `${accept},application/json`])
      await ask(`discover as ${each}`, "GET", "/api", undefined, { accept: each }, ({ kind, apiVersion }) => [
        kind,
        apiVersion,
      ]);
  }
  await send("POST", `${core}/configmaps`, { metadata: { name: "c" } });
  for (const path of ["configmaps/c", "configmaps"]) {
    for (const options of [
      { gracePeriodSeconds: "a" },
      { kind: "Other" },
      { propagationPolicy: "a" },
      { ignoreStoreReadErrorWithClusterBreakingPotential: true },
    ])
      await ask(
        `delete ${path} ${JSON.stringify(options)}`,
        "DELETE",
        `${core}/${path}`,
        { dryRun: ["All"], ...options },
        {},
        admitted,
        ({ reason }) => reason,
      );
  }
  const tokens = `${core}/serviceaccounts/default/token`;
  await ask("a token for a wrong uid", "POST", tokens, { metadata: { uid: "x" }, spec: {} }, {}, admitted);
}

async function selecting({ ask, minor }) {
  const fields = {
    "/api/v1/pods": ["spec.hostNetwork", "status.podIPs", "status.nominatedNodeName"],
    "/api/v1/services": ["spec.clusterIP", "spec.type"],
    ...(minor >= 34 && { "/apis/resource.k8s.io/v1/resourceslices": ["spec.driver", "spec.pool.name"] }),
  };
  for (const [path, names] of Object.entries(fields)) {
    for (const name of names)
      await ask(`${path} by ${name}`, "GET", `${path}?fieldSelector=${name}=x`, undefined, {}, admitted);
  }
}

/** Removes the namespace from under an object that a finalizer holds. */
async function orphaning({ ask, send, settle, core, namespace: name }) {
  await send("POST", `${core}/configmaps`, { metadata: { name: "held", finalizers: ["a.b/c"] } });
  await send("DELETE", core);
  await settle();
  await send("PUT", `${core}/finalize`, { metadata: { name }, spec: { finalizers: [] } });
  await settle();
  await ask("get the removed namespace", "GET", core);
  await ask(
    "release its object",
    "PATCH",
    `${core}/configmaps/held`,
    { metadata: { finalizers: null } },
    merge,
    admitted,
  );
}

export const topics = [topology, resizing, security, definitions, odds, selecting, orphaning];
