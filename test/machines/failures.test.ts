// One cluster of several machines: first at work, then through one failure after another.
import { once } from "node:events";
import { get } from "node:https";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { deployments, leases, persistentVolumes, pods } from "../../src/model/generated/resources.ts";
import { callsBothWays } from "../containers/guard.ts";
import { begin, eventually, output } from "../containers/host.ts";
import { enforcesPolicies } from "../containers/policies.ts";
import { proxies } from "../containers/proxies.ts";
import { image, object, pod, service, staying, webServer, workload } from "../containers/workspace.ts";
import { startMachines, TESTER_IP } from "./machines.ts";
import { startWitness } from "./witness.ts";

let machines: Awaited<ReturnType<typeof startMachines>>;
const web = { namespace: "default", name: "web" };
const patiently = (check) => vi.waitFor(check, { timeout: 180_000, interval: 200 });
const through = (index, input = undefined) => ({ env: { KUBECONFIG: machines.servers[index].kubeconfig }, input });
const kubectl = (line, ...rest) => output("kubectl", [...line.split(" "), ...rest], through(1));
const apply = (...items) =>
  output(
    "kubectl",
    ["apply", "--validate=false", "-f", "-"],
    through(0, JSON.stringify({ apiVersion: "v1", kind: "List", items })),
  );
const shell = (name, script) => kubectl(`exec ${name} -- sh -c`, script);
const podNamed = (name) => machines.servers[1].client.get(pods, { namespace: "default", name });
const fetchFrom = (address) =>
  output("curl", ["--silent", "--fail", "--noproxy", "*", "--max-time", "5", `http://${address}`]);

async function leaderAndOther() {
  const { spec } = await machines.servers[0].client.get(leases, {
    namespace: "kube-system",
    name: "kube-controller-manager",
  });
  const leader = machines.servers.find(({ ip }) => spec.holderIdentity.includes(ip));
  return [leader, machines.servers.find((server) => server !== leader)];
}

async function isRolledOut({ client }) {
  const { metadata, status } = await client.get(deployments, web);
  const counts = [status.replicas, status.updatedReplicas, status.availableReplicas];
  return status.observedGeneration === metadata.generation && counts.every((count) => count === 2);
}

/** Starts a rollout, lets the fault strike while it is under way, and sees it to its end through the server. */
async function rollOutThrough(server, version, strike) {
  const containers = [{ name: "app", env: [{ name: "VERSION", value: version }] }];
  await server.client.patch(deployments, web, {
    type: "strategic",
    body: { spec: { template: { spec: { containers } } } },
  });
  const versioned = async () =>
    (await server.client.list(pods, { labelSelector: "app=web" })).items.filter(
      ({ spec }) => spec.containers[0].env?.[0].value === version,
    );
  await patiently(async () => expect((await versioned()).length).toBeGreaterThan(0));
  await strike();
  expect(await isRolledOut(server)).toBe(false);
  await patiently(async () => expect(await isRolledOut(server)).toBe(true));
  await eventually(async () => expect(await fetchFrom(`${machines.nodes[0].ip}:30080`)).toBe(`${version}\n`));
}

beforeAll(async () => {
  machines = await startMachines();
  const tolerations = [
    { key: "node.kubernetes.io/unreachable", operator: "Exists", effect: "NoExecute", tolerationSeconds: 1 },
  ];
  const spread = {
    maxSkew: 1,
    topologyKey: "kubernetes.io/hostname",
    whenUnsatisfiable: "ScheduleAnyway",
    labelSelector: { matchLabels: { app: "web" } },
  };
  const secretFiles = {
    volumeMounts: [
      { name: "secret", mountPath: "/secret" },
      { name: "claim", mountPath: "/claim" },
    ],
    envFrom: [{ secretRef: { name: "word", optional: true } }],
  };
  const volumes = [
    { name: "secret", secret: { secretName: "word" } },
    { name: "claim", persistentVolumeClaim: { claimName: "data" } },
  ];
  await eventually(() => kubectl("get serviceaccount default"));
  await apply(
    object("v1", "Secret", "word", { stringData: { WORD: "first" } }),
    object("v1", "PersistentVolumeClaim", "data", {
      spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Mi" } } },
    }),
    pod("a", { nodeName: "node-a", volumes, containers: [staying("echo $WORD", secretFiles)] }),
    pod("b", { nodeName: "node-b", containers: [webServer({ image: image("v2") })] }),
    service("b", { type: "NodePort", ports: [{ port: 80, targetPort: 8080, nodePort: 30081 }] }),
    workload(
      "Deployment",
      "web",
      { tolerations, topologySpreadConstraints: [spread], containers: [webServer()] },
      { replicas: 2, minReadySeconds: 2 },
    ),
    service("web", { type: "NodePort", ports: [{ port: 80, targetPort: 8080, nodePort: 30080 }] }),
  );
  await kubectl("wait --timeout=100s --for=condition=Ready pod/a pod/b").catch(async (cause) => {
    throw new Error(await kubectl("get events"), { cause });
  });
});

// Control groups are the one thing that would outlive the namespaces.
afterAll(async () => {
  if (!machines) return;
  const { servers, nodes } = machines;
  const printed = [...servers, ...nodes].map(({ name, process }) => `${name}:\n${process.output.stderr}`).join("");
  process.stderr.write(printed);
  for (const node of nodes) await node.kill();
  await Promise.all(nodes.map((node) => node.reset()));
  for (const node of nodes) expect(await node.run("ip", "route")).not.toContain("10.42.");
  expect(printed, "a stack is a fault of ours").not.toMatch(/^\s+at /m);
});

describe.concurrent("at work", () => {
  test("pods reach pods on another host, Services and DNS", async () => {
    const { podIP } = (await podNamed("b")).status;
    await eventually(async () =>
      expect(await shell("a", `timeout 5 wget -qO- ${podIP}:8080; timeout 5 wget -qO- b`)).toBe("v2\nv2\n"),
    );
    expect(await fetchFrom(`${machines.nodes[0].ip}:30081`)).toBe("v2\n");
  });

  test("a pod calls the API with its own token, and the API calls a webhook in a pod", callsBothWays);

  test("logs, exec, port-forward and top reach a node through either server", async () => {
    for (const index of [0, 1]) {
      expect(await output("kubectl", ["logs", "a"], through(index))).toBe("first\n");
      const input = "x".repeat(300_000);
      const echoed = await begin("kubectl", ["exec", "-i", "b", "--", "sh", "-c", "cat; exit 3"], through(index, input))
        .ended;
      expect([echoed.code, echoed.stdout === input]).toEqual([3, true]);
    }
    const following = begin("kubectl", ["logs", "-f", "a"], through(0));
    await following.printed(/first/);
    await shell("a", "echo more >/proc/1/fd/1");
    await following.printed(/more/);
    const forwarding = begin("kubectl", ["port-forward", "pod/b", ":8080"], through(0));
    expect(await fetchFrom((await forwarding.printed(/127\.0\.0\.1:\d+/))[0])).toBe("v2\n");
    for (const { child } of [following, forwarding]) child.kill();
    await eventually(async () =>
      expect(await kubectl("get --raw /apis/metrics.k8s.io/v1beta1/namespaces/default/pods/b")).toMatch(
        /"memory": ?"[1-9]/,
      ),
    );
  });

  test("the API proxies to the pods of a node on another host", proxies);

  test("NetworkPolicies hold between hosts", () =>
    enforcesPolicies({ server: { nodeName: "node-a" }, clients: { nodeName: "node-b" } }));

  test("the Service kubernetes lists both servers", async () => {
    const ips = machines.servers.map(({ ip }) => ip).join(" ");
    expect(await kubectl("get endpoints/kubernetes -o jsonpath={..ip}")).toBe(ips);
    expect(await kubectl("get endpointslice/kubernetes -o jsonpath={..addresses[0]}")).toBe(ips);
  });

  test("a node answers the servers, and neither a stranger nor another node", async () => {
    const [a, b] = machines.nodes;
    const ask = (keys) =>
      once(get(`https://${b.ip}:10250/v1/usage`, { ...keys, rejectUnauthorized: false }), "response");
    await expect(ask({})).rejects.toThrow();
    expect((await ask(a.enrollment().keys))[0].statusCode).toBe(403);
  });

  test("a changed Secret reaches its pod, and a claim stays with the host that has its data", async () => {
    await apply(object("v1", "Secret", "word", { stringData: { WORD: "second" } }));
    await eventually(async () => expect(await shell("a", "cat /secret/WORD")).toBe("second"));
    const [{ spec }] = (await machines.servers[0].client.list(persistentVolumes)).items;
    expect(spec.nodeAffinity.required.nodeSelectorTerms[0].matchExpressions[0].values).toEqual(["node-a"]);
  });
});

describe("a rollout ends, and nothing is lost, when", () => {
  test("the leading server is killed", async ({ annotate }) => {
    const [leader, other] = await leaderAndOther();
    const verify = await startWitness(machines.servers, "leader-killed");
    await rollOutThrough(other, "one", leader.kill);
    await leader.start();
    expect((await leaderAndOther())[0]).toBe(other);
    await annotate(await verify());
  });

  test("the etcd member that the servers use is killed", async ({ annotate }) => {
    const verify = await startWitness(machines.servers, "member-killed");
    const [, ip] = /(\S+):2379/.exec(await machines.servers[0].run("ss", "-Htn", "state", "established"));
    const member = machines.members.find((each) => each.ip === ip);
    await rollOutThrough(machines.servers[0], "two", member.kill);
    await annotate(await verify());
    await member.start();
  });

  test("the leading server is cut off, and let back", async ({ annotate }) => {
    const [leader, other] = await leaderAndOther();
    const verify = await startWitness(machines.servers, "cut-off");
    const chain = (hook, side) =>
      `chain ${hook} { type filter hook ${hook} priority 0; ip ${side} != ${TESTER_IP} drop; };`;
    let staleRead: Promise<unknown>;
    await rollOutThrough(other, "three", async () => {
      await leader.run("nft", `table ip cut { ${chain("input", "saddr")} ${chain("output", "daddr")} }`);
      staleRead = leader.client.get(deployments, web).catch((error) => error);
    });
    expect((await staleRead).code).toBeGreaterThanOrEqual(500);
    await leader.run("nft", "delete table ip cut");
    await annotate(await verify());
    expect((await leaderAndOther())[0]).toBe(other);
  });

  test("a node is killed", async ({ annotate }) => {
    const [, dead] = machines.nodes;
    const verify = await startWitness(machines.servers, "node-killed");
    await rollOutThrough(machines.servers[0], "four", async () => {
      await dead.kill();
      await dead.run("ip", "link", "set", "eth0", "down");
    });
    await annotate(await verify());
    await dead.run("ip", "link", "set", "eth0", "up");
    await dead.start();
    await eventually(async () =>
      expect(await kubectl("get pods -l app=web -o jsonpath={..nodeName}")).toBe("node-a node-a"),
    );
    await eventually(async () => expect(await shell("a", "timeout 5 wget -qO- b")).toBe("v2\n"));
  });
});

test("with no server, a node keeps its containers, restarts one that ends, and reports it afterwards", async () => {
  const [node] = machines.nodes;
  const server = "mkdir -p /www; cat /proc/sys/kernel/random/uuid >/www/index.html; httpd -p 8080 -h /www";
  const ports = [{ containerPort: 8080, hostPort: 30082 }];
  await apply(
    pod("brief", { nodeName: node.name, containers: [staying(`${server}; nc -l -p 9000; exit`, { ports })] }),
  );
  await kubectl("wait --timeout=60s --for=condition=Ready pod/brief");
  const { podIP } = (await podNamed("brief")).status;
  const firstRun = await eventually(() => fetchFrom(`${node.ip}:30082`));
  await Promise.all(machines.servers.map((each) => each.kill()));
  await eventually(() => expect(node.process.output.stderr).toContain("no server answers"));

  await node.run("busybox", "nc", podIP, "9000");
  await eventually(async () => expect(await fetchFrom(`${node.ip}:30082`)).not.toBe(firstRun));
  expect(await fetchFrom(`${node.ip}:30081`)).toBe("v2\n");
  await machines.servers[1].start();
  const restartsOf = async (name) => (await podNamed(name)).status.containerStatuses[0].restartCount;
  await eventually(async () => expect(await Promise.all(["brief", "a", "b"].map(restartsOf))).toEqual([1, 0, 0]));
});
