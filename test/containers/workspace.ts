import { begin, eventually, output } from "./host.ts";
import { REGISTRY } from "./images.ts";

export const image = (tag = "v1") => `${REGISTRY}/app:${tag}`;

/** A container that runs a script, and then stays until it is asked to stop. */
export const staying = (script, more = {}) => running(`trap 'exit 0' TERM; ${script}; sleep 3600 & wait`, more);
export const running = (script, more = {}) => ({ name: "app", image: image(), command: ["sh", "-c", script], ...more });

export const webServer = (more = {}) =>
  staying("mkdir -p /www; echo $VERSION >/www/index.html; httpd -p 8080 -h /www", {
    ports: [{ name: "http", containerPort: 8080 }],
    readinessProbe: { httpGet: { port: "http" }, periodSeconds: 1 },
    ...more,
  });

/** The host's own Node, for servers that busybox does not have. */
export function nodeProgram(source, more = {}) {
  const paths = ["/usr", "/lib", "/lib64", process.execPath];
  const mountPathOf = (path) => (path === process.execPath ? "/node" : path);
  const volumeMounts = paths.map((path, at) => ({ name: `host-${at}`, mountPath: mountPathOf(path), readOnly: true }));
  return {
    volumes: paths.map((path, at) => ({ name: `host-${at}`, hostPath: { path } })),
    containers: [{ name: "app", image: image(), command: ["/node", "-e", source], volumeMounts, ...more }],
  };
}

export const object = (apiVersion, kind, name, rest) => ({ apiVersion, kind, metadata: { name }, ...rest });
export const pod = (name, spec) => object("v1", "Pod", name, { metadata: { name, labels: { app: name } }, spec });
export const service = (name, spec) => object("v1", "Service", name, { spec: { selector: { app: name }, ...spec } });
export const workload = (kind, name, spec, more = {}) =>
  object("apps/v1", kind, name, {
    spec: {
      selector: { matchLabels: { app: name } },
      template: { metadata: { labels: { app: name } }, spec },
      ...more,
    },
  });

/** kubectl in a namespace of the test's own. */
export async function workspace(namespace) {
  const words = (line, rest = []) => ["-n", namespace, ...line.split(" "), ...rest];
  const kubectl = (line, ...rest) => output("kubectl", words(line, rest));
  const get = async (what) => JSON.parse(await kubectl(`get ${what} -o json`));
  const apply = (...items) =>
    output("kubectl", words("apply --validate=false -f -"), {
      input: JSON.stringify({ apiVersion: "v1", kind: "List", items }),
    });
  await apply(object("v1", "Namespace", namespace));
  await eventually(() => get("serviceaccount/default"));
  return {
    kubectl,
    get,
    apply,
    begin: (line, rest, options) => begin("kubectl", words(line, rest), options),
    ready: (...names) => kubectl("wait --timeout=60s --for=condition=Ready", ...names.map((name) => `pod/${name}`)),
    shell: (name, script) => kubectl(`exec ${name} -- sh -c`, script),
    container: async (name) => (await get(`pod/${name}`)).status.containerStatuses?.[0],
    events: async () => (await get("events")).items.map(({ reason, message }) => `${reason}: ${message}`).join("\n"),
  };
}
