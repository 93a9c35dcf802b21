// A user's tests, which runners.test.ts runs under Jest and vitest with the runner's globals.
const { execFile } = require("node:child_process");
const { X509Certificate } = require("node:crypto");
const { promisify } = require("node:util");

const labels = { app: "web" };
const web = {
  apiVersion: "apps/v1",
  kind: "Deployment",
  metadata: { name: "web" },
  spec: {
    selector: { matchLabels: labels },
    template: { metadata: { labels }, spec: { containers: [{ name: "web", image: "web:1" }] } },
  },
};
const widgets = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: widgets.example.com }
spec:
  group: example.com
  scope: Namespaced
  names: { kind: Widget, plural: widgets }
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties: { size: { type: integer, x-kubernetes-validations: [{ rule: self < 5 }] } }
`;

/** `timers` is `jest` or `vi`. Its fake timers may be on already, since before Wherry was loaded. */
module.exports = function defineTests(timers, createCluster) {
  async function start(options) {
    timers.useFakeTimers({ now: new Date("2001-01-01") });
    const cluster = await createCluster(options);
    stop = cluster.stop;
    return cluster;
  }
  let stop;
  afterEach(async () => {
    await stop();
    expect(timers.getTimerCount()).toBe(0);
  });

  test("a virtual clock is advanced", async () => {
    const cluster = await start({ clock: "virtual", behaviors: [{ labels, readyAfter: "1m" }] });
    await cluster.apply([web, widgets]);
    const { status } = await cluster.waitFor("Deployment", "web", ({ status }) => status.readyReplicas === 1);
    expect([status.readyReplicas, cluster.clock.now().toISOString()]).toEqual([1, "2026-01-01T00:01:00.000Z"]);
    const widget = { apiVersion: "example.com/v1", kind: "Widget", metadata: { name: "w" }, size: 9 };
    await expect(cluster.create(widget)).rejects.toThrow("self < 5");
    expect((await cluster.get("Deployment", "web")).spec.selector).toStrictEqual(web.spec.selector);
    await (await cluster.fork()).stop();
  });

  test("a real clock keeps real time, and so does a timeout", async () => {
    const cluster = await start({ behaviors: [{ labels, readyAfter: "200ms" }] });
    await cluster.apply(web);
    await cluster.waitFor("Deployment", "web", ({ status }) => status.readyReplicas === 1, { timeout: "30s" });
    expect(cluster.clock.now().getFullYear()).toBeGreaterThan(2025);
    await expect(cluster.waitFor("Pod", "none", undefined, { timeout: 50 })).rejects.toThrow("did not appear");
  });

  test("another process is served", async () => {
    const exec = [{ stdout: "hello\n" }];
    const cluster = await start({ behaviors: [{ labels, exec }] });
    const file = `kubeconfig-${process.pid}`;
    const { clusters } = JSON.parse(await cluster.listen({ file }));
    const authority = new X509Certificate(atob(clusters[0].cluster["certificate-authority-data"]));
    expect(new Date(authority.validFrom).getFullYear()).toBeGreaterThan(2025);
    const kubectl = async (line) =>
      (await promisify(execFile)("kubectl", [`--kubeconfig=${file}`, ...line.split(" ")])).stdout;
    await kubectl("create deployment web --image web:1");
    expect(await kubectl("rollout status deployment/web")).toContain("successfully rolled out");
    expect(await kubectl("exec deployment/web -- greet")).toBe("hello\n");
    expect(await kubectl("explain pod.spec.nodeName")).toContain("NodeName indicates");
  });
};
