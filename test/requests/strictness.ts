// Input that is easy to be too kind to: odd options, odd YAML, stray fields, and numbers beyond a double.
import { apply, configMap, container, jsonPatch, merge, objectOf, pod, strategic, template, typed } from "./support.ts";

const LARGE = "9007199254740993";
/** JSON in which the string "LARGE" has become an integer that a double cannot hold. */
const withLarge = (object) => JSON.stringify(object).replaceAll('"LARGE"', LARGE);
const annotationsOf = ({ metadata }) => metadata.annotations;
const nothing = () => null;

async function options({ ask, send, core }) {
  const all = `${core}/configmaps`;
  const one = `${all}/options`;
  await send("POST", all, configMap("options"));
  for (const query of ["limit=", "timeoutSeconds=", "timeoutSeconds=x", "resourceVersion=x", "timeout=x"]) {
    await ask(`list with ${query}`, "GET", `${all}?${query}`, undefined, {}, nothing);
  }
  await ask("delete with gracePeriodSeconds=", "DELETE", `${one}?dryRun=All&gracePeriodSeconds=`);
  for (const path of [one, all, "/api", "/apis/apps/v1", "/version", "/healthz"]) {
    await ask(`HEAD ${path}`, "HEAD", path, undefined, {}, nothing);
  }
  const types = [
    { kind: "Pod" },
    { kind: "Status", apiVersion: "v1" },
    { kind: "DeleteOptions", apiVersion: "a.b/v9" },
  ];
  const bodies = [...types.map((type) => JSON.stringify({ ...type, dryRun: ["All"] })), "{", "[]", '{"dryRun":1}'];
  for (const body of bodies) await ask(`delete with ${body}`, "DELETE", one, body);
  for (const header of ["group", "uid", "extra-a"]) {
    await ask(`impersonate only ${header}`, "GET", one, undefined, { [`impersonate-${header}`]: "x" });
  }
  for (const name of ["a/b", "..", "A B", "a%b"]) {
    await ask(`runtime class ${name}`, "POST", `${core}/pods?dryRun=All`, pod("p", { runtimeClassName: name }));
  }
}

async function yaml({ ask, core }) {
  const head = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: yaml}\n";
  const texts = {
    "a 1.1 directive": `%YAML 1.1\n---\n${head}`,
    "a 1.2 directive": `%YAML 1.2\n---\n${head}`,
    "an unknown directive": `%OTHER x\n---\n${head}`,
    "an escaped slash": `${head}data: {a: "\\/"}`,
    "an escaped backslash before a slash": `${head}data: {a: "\\\\/", b: '\\/'}`,
    "an anchor with a dot": `${head}data: {a: &x.y b}`,
    "an anchor with a dash": `${head}data: {a: &x-y_1 b, c: *x-y_1}`,
    "an anchor with an accent": `${head}data: {a: &é b}`,
    "a line of tabs": `${head}\t\ndata: {}`,
    "a line of spaces and tabs": `${head}  \t\ndata: {}`,
    "a line of tabs after a plain value": `${head}data:\n  a: b\n\t\n  c: d`,
    "a line of indented tabs after a plain value": `${head}data:\n  a: b\n   \t\n  c: d`,
    "a line of tabs in a block": `${head}data:\n  a: |\n    b\n    \t\n    c\n`,
    "a line of tabs in a flow map": `${head}data: {\n\t\n  a: b}`,
    "a tab before a comment": `${head}\t# c\ndata: {}`,
    "a tab after a value": `${head}data:\t{}\t# c`,
    "a control character": `${head}data: {a: b\u0001}`,
  };
  for (const [title, text] of Object.entries(texts)) {
    await ask(`YAML with ${title}`, "POST", `${core}/configmaps?dryRun=All`, text, typed("yaml"), ({ data }) => data);
  }
}

async function strayFields({ ask, send, install, until, settle, core, group, namespace }) {
  const name = `${namespace}.example.com`;
  const note = { type: "object", properties: { note: { type: "string" } } };
  const inner = { ...note, "x-kubernetes-embedded-resource": true };
  const openAPIV3Schema = { type: "object", properties: { spec: note, inner, list: { type: "array", items: note } } };
  const versions = [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema } }];
  await install("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", {
    metadata: { name: `rafts.${name}` },
    spec: { group: name, scope: "Namespaced", names: { kind: "Raft", plural: "rafts" }, versions },
  });
  await until(`${group(name)}/rafts`, ({ items }) => items);
  await settle();
  const kinds = [
    [`${core}/configmaps`, '"apiVersion":"v1","kind":"ConfigMap"', '"data":{"b":"1","a":"1","b":"2","a":"2","b":"3"}'],
    [
      `${group(name)}/rafts`,
      `"apiVersion":"${name}/v1","kind":"Raft"`,
      `"spec":{"z":1,"note":"1","note":"2","b":1},"spec-":1,"list":[${Array(11).fill('{"x":1}')}],
       "inner":{"apiVersion":"v1","kind":"A","y":1,"metadata":{"q":1,"p":1}}`,
    ],
  ];
  for (const [all, type, middle] of kinds) {
    const kind = all.split("/").at(-1);
    const fields = `"zed":{"k":1,"k":2},"9":1,${middle},"metadata":{"z":1,"name":"stray","name":"stray","a":1},"10":1,"zed":2,"alpha":1`;
    const body = `{${type},${fields}}`;
    const many = `{${type},"metadata":{"name":"stray"},${Array.from({ length: 120 }, (_, at) => `"f${at}":1`)}}`;
    const text = `${type.replaceAll('":"', '": "').replace(",", "\n")}\nzed: 1\nmetadata:\n  z: 1\n  name: stray\n  a: 1\nalpha: 1\n`;
    for (const level of ["Warn", "Strict"]) {
      const query = `?dryRun=All&fieldValidation=${level}`;
      await ask(`stray ${kind}, ${level}`, "POST", all + query, body, {}, nothing);
      await ask(`stray ${kind} in YAML, ${level}`, "POST", all + query, text, typed("yaml"), nothing);
    }
    await ask(`many stray ${kind}`, "POST", `${all}?dryRun=All&fieldValidation=Strict`, many);
    await send("POST", all, `{${type},"metadata":{"name":"stray"}}`);
    const one = `${all}/stray?dryRun=All`;
    const operations = '[{"op":"add","path":"/zed","value":1,"x":1},{"op":"add","path":"/alpha","value":1,"value":2}]';
    await ask(`stray ${kind}, merged`, "PATCH", one, `{${fields}}`, merge, nothing);
    await ask(`stray ${kind}, by JSON patch`, "PATCH", one, operations, jsonPatch, nothing);
    if (kind === "configmaps") await ask(`stray ${kind}, strategic`, "PATCH", one, `{${fields}}`, strategic, nothing);
  }
}

async function largeIntegers({ ask, send, core, group }) {
  const toleration = withLarge([{ key: "a", operator: "Exists", effect: "NoExecute", tolerationSeconds: "LARGE" }]);
  for (const text of [toleration, toleration.replace(LARGE, `${LARGE}0000`), toleration.replace(LARGE, "1.5")]) {
    const annotations = { "scheduler.alpha.kubernetes.io/tolerations": text };
    await ask(`tolerations ${text}`, "POST", `${core}/pods?dryRun=All`, pod("p", {}, { annotations }), {}, nothing);
  }

  const selector = { matchLabels: template.metadata.labels };
  const daemonSet = (generation) =>
    objectOf("apps/v1", "DaemonSet")("large", {
      metadata: { annotations: { "deprecated.daemonset.template.generation": generation } },
      spec: { selector, template },
    });
  const daemonSets = `${group("apps")}/daemonsets`;
  for (const generation of [LARGE, `${LARGE}0000`, "+07", "-3", "x"]) {
    await ask(
      `template generation ${generation}`,
      "POST",
      `${daemonSets}?dryRun=All`,
      daemonSet(generation),
      {},
      annotationsOf,
    );
  }
  await ask("a large template generation", "POST", daemonSets, daemonSet(LARGE), {}, annotationsOf);
  const change = { spec: { template: { spec: { containers: [container({ image: "nginx:2" })] } } } };
  await ask("the next template generation", "PATCH", `${daemonSets}/large`, change, strategic, annotationsOf);

  const deployment = (seconds, annotations) =>
    objectOf("apps/v1", "Deployment")("large", {
      metadata: { annotations },
      spec: {
        replicas: 0,
        selector,
        template: { ...template, spec: { ...template.spec, terminationGracePeriodSeconds: seconds } },
      },
    });
  const deployments = `${group("apps")}/deployments`;
  const lastApplied = { "kubectl.kubernetes.io/last-applied-configuration": withLarge(deployment("LARGE")) };
  await send("POST", deployments, withLarge(deployment("LARGE", lastApplied)));
  const applied = ({ metadata }) => metadata.annotations["kubectl.kubernetes.io/last-applied-configuration"];
  for (const seconds of [1, "LARGE"]) {
    const path = `${deployments}/large?dryRun=All&fieldManager=kubectl`;
    await ask(
      `kubectl applies ${seconds} over a large one`,
      "PATCH",
      path,
      withLarge(deployment(seconds)),
      apply,
      applied,
    );
  }

  const metrics = withLarge([{ type: "Pods", pods: { metricName: "m", targetAverageValue: "LARGE" } }]);
  const autoscaler = objectOf("autoscaling/v1", "HorizontalPodAutoscaler")("large", {
    metadata: { annotations: { "autoscaling.alpha.kubernetes.io/metrics": metrics } },
    spec: { maxReplicas: 2, scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "none" } },
  });
  const autoscalers = `${group("autoscaling")}/horizontalpodautoscalers?dryRun=All`;
  await ask("a large metric", "POST", autoscalers, autoscaler, {}, annotationsOf);
}

async function fieldsWithNoSchema({ ask, send, group }) {
  const revisions = `${group("apps")}/controllerrevisions`;
  const data = { list: [1], map: { a: 1, deep: { a: 1 } } };
  await send("POST", revisions, { metadata: { name: "free" }, revision: 1, data });
  for (const change of [{ map: { a: 1 } }, { list: [1] }, { other: null }]) {
    const title = `strategic patch of free-form data ${JSON.stringify(change)}`;
    await ask(title, "PATCH", `${revisions}/free?dryRun=All`, { data: change }, strategic, (each) => each.data);
  }
}

async function mountableSecrets({ ask, send, settle, core }) {
  await send("POST", `${core}/serviceaccounts`, {
    metadata: { name: "limited", annotations: { "kubernetes.io/enforce-mountable-secrets": "true" } },
    secrets: [{ name: "listed" }],
    imagePullSecrets: [{ name: "pull" }],
  });
  await settle();
  const env = (name) => ({ env: [{ name: "A", valueFrom: { secretKeyRef: { name, key: "k" } } }] });
  const envFrom = (name) => ({ envFrom: [{ secretRef: { name } }] });
  const uses = {
    volume: (name) => ({ volumes: [{ name: "v", secret: { secretName: name } }] }),
    projection: (name) => ({ volumes: [{ name: "v", projected: { sources: [{ secret: { name } }] } }] }),
    env: (name) => ({ containers: [container(env(name))] }),
    envFrom: (name) => ({ containers: [container(envFrom(name))] }),
    "init env": (name) => ({ initContainers: [container({ name: "init", ...env(name) })] }),
    "init envFrom": (name) => ({ initContainers: [container({ name: "init", ...envFrom(name) })] }),
    pull: (name) => ({ imagePullSecrets: [{ name }] }),
  };
  const limited = (spec) => pod("limited", { serviceAccountName: "limited", ...spec });
  for (const [title, use] of Object.entries(uses)) {
    for (const name of ["listed", "pull"]) {
      await ask(`the secret ${name} in ${title}`, "POST", `${core}/pods?dryRun=All`, limited(use(name)), {}, nothing);
    }
  }
  await send("POST", `${core}/pods`, limited());
  for (const use of [env, envFrom]) {
    const change = { spec: { ephemeralContainers: [container({ name: "debug", ...use("other") })] } };
    const path = `${core}/pods/limited/ephemeralcontainers?dryRun=All`;
    await ask(`a secret in an ephemeral ${use.name}`, "PATCH", path, change, strategic, nothing);
  }
}

async function olderStandards({ ask, send, settle, core }) {
  const names = `kernel.shm_rmid_forced net.ipv4.ip_local_port_range net.ipv4.tcp_syncookies net.ipv4.ping_group_range
    net.ipv4.ip_unprivileged_port_start net.ipv4.ip_local_reserved_ports net.ipv4.tcp_keepalive_time net.ipv4.tcp_fin_timeout
    net.ipv4.tcp_keepalive_intvl net.ipv4.tcp_keepalive_probes net.ipv4.tcp_rmem net.ipv4.tcp_wmem kernel.sem`;
  const sysctls = names.split(/\s+/).map((name) => ({ name, value: "1" }));
  const securityContext = { sysctls, seLinuxOptions: { type: "container_engine_t" } };
  async function enforce(level, minor) {
    const labels = {
      "pod-security.kubernetes.io/enforce": level,
      "pod-security.kubernetes.io/enforce-version": `v1.${minor}`,
    };
    await send("PATCH", core, { metadata: { labels } }, merge);
    await settle();
  }
  for (const minor of [0, 26, 27, 28, 29, 30, 31, 32]) {
    await enforce("baseline", minor);
    await ask(`the baseline of 1.${minor}`, "POST", `${core}/pods?dryRun=All`, pod("p", { securityContext }));
  }
  const windows = pod("p", { os: { name: "windows" }, securityContext: { runAsNonRoot: true } });
  for (const minor of [24, 25]) {
    await enforce("restricted", minor);
    await ask(`Windows, restricted as in 1.${minor}`, "POST", `${core}/pods?dryRun=All`, windows, {}, nothing);
  }
}

export const topics = [options, yaml, strayFields, largeIntegers, fieldsWithNoSchema, mountableSecrets, olderStandards];
