// One host has one bridge, so all tests share one cluster: most at once, and last those that stop it.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { removeFolder } from "../../src/node/volumes/mounts.ts";
import {
  eventually,
  folder,
  hostFlags,
  kubeconfig,
  output,
  runWherry,
  socket,
  startContainerd,
  startHost,
  startWherry,
} from "./host.ts";
import { networkTests } from "./network.ts";
import { podTests } from "./pods.ts";
import { streamTests } from "./streams.ts";
import { workloadTests } from "./workloads.ts";
import { object, pod, running, service, staying, webServer, workspace } from "./workspace.ts";

let host: Awaited<ReturnType<typeof startHost>>;
let cluster: Awaited<ReturnType<typeof startWherry>>;
const ctr = (line) => output("ctr", ["--address", socket, "--namespace", "k8s.io", ...line.split(" ")]);

async function stopCluster(signal) {
  cluster.child.kill(signal);
  return cluster.ended;
}

beforeAll(async () => {
  host = await startHost();
  cluster = await startWherry();
}, 90_000);

// Control groups are the one thing that would outlive the namespaces.
afterAll(async () => {
  if (!cluster) return;
  process.stderr.write((await stopCluster("SIGKILL")).stderr);
  await runWherry("reset", ...hostFlags);
}, 90_000);

describe.concurrent("workloads", workloadTests);
describe.concurrent("pods", podTests);
describe.concurrent("kubectl", streamTests);
describe.concurrent("network", networkTests);

test("doctor and up name what is missing, and a host has one cluster", async () => {
  const missing = ["--cri-socket", `${folder}/none.sock`];
  const up = ["up", "--runtime", "cri", "--data-dir", `${folder}/other`];
  const remedy = expect.stringMatching(/FAIL {2}containerd: there is no socket.*\n.*apt-get install containerd/);
  expect(await runWherry("doctor", ...missing)).toMatchObject({ code: 1, stdout: remedy });
  expect(await runWherry(...up, ...missing)).toMatchObject({ code: 1, stderr: remedy });
  for (const command of [up, ["reset"]]) {
    expect(await runWherry(...command, ...hostFlags)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("another Wherry"),
    });
  }
});

test("an image archive is loaded, and a container's image is changed in place", async () => {
  const { apply, kubectl, ready, shell } = await workspace("loaded");
  const image = "local.test/app:dev";
  expect(await runWherry("image", "load", host.archive(image), "--cri-socket", socket)).toMatchObject({ code: 0 });
  await apply(pod("app", { containers: [staying("true")] }));
  await ready("app");
  await kubectl(`set image pod/app app=${image}`);
  await eventually(async () => expect(await shell("app", "echo $VERSION")).toBe("loaded\n"));
});

test("a pod that loses its sandbox gets a new one, and runs its init container again", async () => {
  const { apply, get, ready, shell } = await workspace("sandbox");
  const volumeMounts = [{ name: "out", mountPath: "/out" }];
  const initContainers = [running("echo init >>/out/story", { name: "init", volumeMounts })];
  const containers = [staying("echo main >>/out/story", { volumeMounts })];
  await apply(pod("app", { initContainers, containers, volumes: [{ name: "out", emptyDir: {} }] }));
  await ready("app");
  const filter = `labels."io.kubernetes.pod.uid"==${(await get("pod/app")).metadata.uid},labels."io.cri-containerd.kind"==sandbox`;
  await ctr(`tasks kill --signal KILL ${(await ctr(`containers list --quiet ${filter}`)).trim()}`);
  await eventually(async () => expect(await shell("app", "cat /out/story")).toBe("init\nmain\ninit\nmain\n"));
});

test("a policy can refuse an exec by its command", async () => {
  const { apply, kubectl, ready } = await workspace("policy");
  const resourceRules = [{ apiGroups: [""], apiVersions: ["v1"], resources: ["pods/exec"], operations: ["CONNECT"] }];
  const validations = [{ expression: "object.command[0] != 'date'", message: "no dates" }];
  const admission = (kind, spec) => object("admissionregistration.k8s.io/v1", kind, "exec", { spec });
  await apply(
    pod("app", { containers: [staying("true")] }),
    admission("ValidatingAdmissionPolicy", { matchConstraints: { resourceRules }, validations }),
    admission("ValidatingAdmissionPolicyBinding", { policyName: "exec", validationActions: ["Deny"] }),
  );
  await ready("app");
  await expect(kubectl("exec app -- date")).rejects.toThrow("no dates");
  expect(await kubectl("exec app -- echo fine")).toBe("fine\n");
});

test("a folder can be removed while one of its mounts is going", async () => {
  const podFolder = `${folder}/evicted`;
  await output("mount", ["--mkdir", "-t", "tmpfs", "tmpfs", `${podFolder}/volumes/token`]);
  await Promise.all([removeFolder(`${podFolder}/volumes`), removeFolder(podFolder)]);
  expect(existsSync(podFolder)).toBe(false);
});

test("Wherry is killed and adopts its containers, and reset removes only its own things", async () => {
  const { apply, kubectl, get, ready, shell } = await workspace("adoption");
  await apply(pod("web", { containers: [webServer()] }), service("web", { ports: [{ port: 80, targetPort: 8080 }] }));
  await ready("web");
  await ctr("containers create local.test/app:dev bystander");
  await output("nft", ["add table ip bystander"]);
  const before = await get("pod/web");
  const processes = async () =>
    (await ctr("tasks list"))
      .split("\n")
      .filter((line) => line.includes("RUNNING"))
      .sort();
  const started = await processes();

  expect((await stopCluster("SIGKILL")).stderr).toBe("");
  cluster = await startWherry();
  await eventually(async () => expect(await shell("web", "wget -qO- http://web.adoption")).toBe("v1\n"));
  expect((await get("pod/web")).status).toEqual(before.status);
  expect(await processes()).toEqual(started);
  // Its probes run again.
  await shell("web", "rm /www/index.html");
  await kubectl("wait pod/web --for=condition=Ready=false --timeout=60s");
  await kubectl("delete pod web --force");
  await eventually(() => expect(readdirSync(`${folder}/data/node/pods`)).not.toContain(before.metadata.uid));

  expect(await stopCluster("SIGTERM")).toMatchObject({ code: 0, stderr: "" });
  expect(await runWherry("reset", ...hostFlags)).toMatchObject({ code: 0, stderr: "" });
  expect(await ctr("containers list --quiet")).toBe("bystander\n");
  expect(await output("nft", ["list tables"])).toBe("table ip bystander\n");
  expect(await output("ip", ["-brief", "link"])).toMatch(/^lo .*\nuplink .*\n$/);
  expect(readFileSync("/proc/self/mountinfo", "utf8")).not.toContain(`${folder}/data`);
  expect(readdirSync(`${folder}/cni`)).toEqual([]);
  expect(readFileSync("/proc/sys/net/ipv4/ip_forward", "utf8")).toBe("0\n");
  await ctr("containers delete bystander");
});

describe("a second cluster, on a small disk and on a host with routes of its own", () => {
  const disk = `${folder}/small`;
  const flags = ["--data-dir", disk, "--kubeconfig", kubeconfig];
  const ranges = ["--pod-cidr", "172.28.0.0/16", "--service-cidr", "172.29.0.0/24"];
  const condition = async ({ get }, type) =>
    (await get("nodes")).items[0].status.conditions.find((each) => each.type === type);

  test("takes over no route, and uses the ranges that it is given", async () => {
    await output("mount", ["--mkdir", "-t", "tmpfs", "-o", "size=64m", "tmpfs", disk]);
    for (const range of ["10.96.0.0/16", "10.32.0.0/12"]) await output("ip", ["route", "add", range, "dev", "uplink"]);
    const routes = await output("ip", ["route"]);
    const faults = expect.stringMatching(
      /FAIL {2}pod addresses: .* route to 10.32.0.0\/12 .*--pod-cidr .*FAIL {2}Service addresses: .*--service-cidr /s,
    );
    expect(await runWherry("doctor", ...hostFlags)).toMatchObject({ code: 1, stdout: faults });
    expect(await runWherry("up", "--runtime", "cri", ...flags, ...hostFlags)).toMatchObject({
      code: 1,
      stderr: faults,
    });
    expect(await output("ip", ["route"])).toBe(routes);

    cluster = await startWherry(...flags, ...ranges);
    const { apply, get, ready, shell } = await workspace("ranges");
    await apply(pod("web", { containers: [webServer()] }), service("web", { ports: [{ port: 80, targetPort: 8080 }] }));
    await ready("web");
    await eventually(async () => expect(await shell("web", "wget -qO- http://web.ranges")).toBe("v1\n"));
    expect((await get("pod/web")).status.podIP).toMatch(/^172\.28\.0\./);
    expect(await shell("web", "echo $KUBERNETES_SERVICE_HOST")).toBe("172.29.0.1\n");
  });

  test("evicts the pod that fills its disk, and removes the images that it can pull again", async () => {
    const space = await workspace("pressure");
    const { apply, get } = space;
    expect(await ctr("images list --quiet")).toContain("/private:v2");
    const hog = staying("cat /dev/zero >/work/all", { volumeMounts: [{ name: "work", mountPath: "/work" }] });
    await apply(pod("hog", { containers: [hog], volumes: [{ name: "work", emptyDir: {} }] }));
    await eventually(async () => expect((await get("pod/hog")).status.phase).toBe("Failed"));
    const { spec, status } = await get("pod/hog");
    expect(status).toMatchObject({
      reason: "Evicted",
      message: expect.stringMatching(
        /^The node was low on resource: ephemeral-storage\. Threshold quantity: 6710886, /,
      ),
      conditions: expect.arrayContaining([
        expect.objectContaining({ type: "DisruptionTarget", reason: "TerminationByKubelet" }),
      ]),
    });
    await eventually(async () => expect((await condition(space, "DiskPressure")).status).toBe("True"));
    await apply(pod("next", { nodeName: spec.nodeName, containers: [staying("true")] }));
    const rejection = "Pod was rejected: The node had condition: [DiskPressure]. ";
    await eventually(async () => expect((await get("pod/next")).status.message).toBe(rejection));
    expect((await get("pod/web -n ranges")).status.phase).toBe("Running");
    const images = await ctr("images list --quiet");
    expect(images).not.toContain("/private:v2");
    expect(images).toMatch(/app:v1.*local\.test\/app:dev/s);
  });

  test("is not ready while containerd is down", async () => {
    const space = await workspace("runtime");
    host.containerd.child.kill("SIGKILL");
    const down = { status: "False", reason: "KubeletNotReady", message: "container runtime is down" };
    await eventually(async () => expect(await condition(space, "Ready")).toMatchObject(down));
    await eventually(async () => expect(await space.kubectl("describe nodes")).toContain("not-ready:NoSchedule"));
    startContainerd();
    await eventually(async () => expect((await condition(space, "Ready")).status).toBe("True"));
    await stopCluster("SIGTERM");
    expect(await runWherry("up", ...flags)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("pass --service-cidr 172.29.0.0/24"),
    });
  });
});
