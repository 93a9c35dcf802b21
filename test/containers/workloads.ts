import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { eventually } from "./host.ts";
import { image, object, pod, running, service, staying, webServer, workload, workspace } from "./workspace.ts";

export function workloadTests() {
  test("a rolling update and its undo lose no request, and Recreate does", async () => {
    const { apply, kubectl, ready } = await workspace("rollout");
    const server = webServer({ lifecycle: { preStop: { sleep: { seconds: 3 } } } });
    const rolledOut = () => kubectl("rollout status deployment/web --timeout=90s");
    await apply(
      workload("Deployment", "web", { containers: [server] }, { replicas: 2 }),
      service("web", { ports: [{ port: 80, targetPort: "http" }] }),
    );
    await rolledOut();
    // A connection to a pod that has just gone gets no answer, and would otherwise wait for minutes.
    const calls =
      "trap exit TERM; while true; do timeout 10 wget -qO- http://web 2>/dev/null || echo failed; sleep 0.05; done";
    await apply(pod("client", { containers: [running(calls)] }));
    await ready("client");
    const answers = async () => (await kubectl("logs client")).trim().split("\n");
    const settlesOn = async (version) => {
      await rolledOut();
      await eventually(async () => expect((await answers()).slice(-10)).toEqual(Array(10).fill(version)));
    };

    await settlesOn("v1");
    await kubectl(`set image deployment/web app=${image("v2")}`);
    await settlesOn("v2");
    await kubectl("rollout undo deployment/web");
    await settlesOn("v1");
    expect(new Set(await answers())).toEqual(new Set(["v1", "v2"]));

    await kubectl("patch deployment/web -p", '{"spec":{"strategy":{"type":"Recreate","rollingUpdate":null}}}');
    await kubectl(`set image deployment/web app=${image("v2")}`);
    await settlesOn("v2");
    expect(await answers()).toContain("failed");
    await kubectl("delete pod client --wait=false");
  });

  test("a StatefulSet member comes back with its name, DNS record and data", async () => {
    const { apply, kubectl, get, shell } = await workspace("stateful");
    const member = staying("echo $HOSTNAME >>/data/lives", { volumeMounts: [{ name: "data", mountPath: "/data" }] });
    const claim = {
      metadata: { name: "data" },
      spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Mi" } } },
    };
    await apply(
      service("db", { clusterIP: "None" }),
      workload(
        "StatefulSet",
        "db",
        { containers: [member] },
        { replicas: 2, serviceName: "db", volumeClaimTemplates: [claim] },
      ),
    );
    await kubectl("rollout status statefulset/db --timeout=60s");
    const before = await get("pod/db-0");
    await kubectl("delete pod db-0");
    await eventually(async () => expect(await shell("db-0", "cat /data/lives")).toBe("db-0\ndb-0\n"));
    const { podIP } = (await get("pod/db-0")).status;
    expect(podIP).not.toBe(before.status.podIP);
    await eventually(async () =>
      expect(await shell("db-1", "nslookup -type=a db-0.db.stateful.svc.cluster.local")).toContain(
        `Address: ${podIP}\n`,
      ),
    );
    expect(await shell("db-1", "hostname -f; cat /data/lives")).toBe("db-1.db.stateful.svc.cluster.local\ndb-1\n");

    const data = `/var/lib/wherry/volumes/${(await get("pvc/data-db-0")).spec.volumeName}`;
    expect(existsSync(data)).toBe(true);
    await kubectl("delete statefulset/db pvc/data-db-0");
    await eventually(() => expect(existsSync(data)).toBe(false));
  });

  test("a DaemonSet runs on the host, and a Job ends with its container's exit code", async () => {
    const { apply, kubectl, get } = await workspace("batch");
    const task = running("echo no luck >/dev/termination-log; exit 3");
    await apply(
      workload("DaemonSet", "agent", { hostNetwork: true, containers: [staying("ip link show wherry0")] }),
      object("batch/v1", "Job", "task", {
        spec: { backoffLimit: 0, template: { spec: { restartPolicy: "Never", containers: [task] } } },
      }),
    );
    await kubectl("rollout status daemonset/agent --timeout=60s");
    await eventually(async () => expect(await kubectl("logs daemonset/agent")).toContain("wherry0:"));
    await kubectl("wait job/task --for=condition=Failed --timeout=60s");
    const [{ status }] = (await get("pods -l job-name=task")).items;
    expect(status.phase).toBe("Failed");
    expect(status.containerStatuses[0].state.terminated).toMatchObject({
      exitCode: 3,
      reason: "Error",
      message: "no luck\n",
    });
  });

  test("a crash loop backs off, and a failing liveness probe restarts its container", async () => {
    const { apply, kubectl, container, events } = await workspace("restarts");
    const livenessProbe = {
      exec: { command: ["sh", "-c", "echo unwell; false"] },
      periodSeconds: 1,
      failureThreshold: 2,
    };
    await apply(
      pod("crash", {
        containers: [running("echo crashing; exit 1", { terminationMessagePolicy: "FallbackToLogsOnError" })],
      }),
      pod("sick", { restartPolicy: "OnFailure", containers: [staying("true", { livenessProbe })] }),
      pod("typo", {
        restartPolicy: "Never",
        containers: [{ name: "app", image: image(), command: ["no-such-program"] }],
      }),
    );
    await eventually(async () =>
      expect(await container("crash")).toMatchObject({
        state: { waiting: { reason: "CrashLoopBackOff" } },
        lastState: { terminated: { exitCode: 1, message: "crashing\n" } },
      }),
    );
    expect(await kubectl("logs crash --previous")).toBe("crashing\n");
    await eventually(async () => expect((await container("sick")).restartCount).toBeGreaterThan(0));
    await eventually(async () =>
      expect((await container("typo")).state.terminated).toMatchObject({ exitCode: 128, reason: "StartError" }),
    );
    const noted = await events();
    expect(noted).toContain("Unhealthy: Liveness probe failed: unwell");
    expect(noted).toContain("Killing: Container app failed liveness probe, will be restarted");
    await kubectl("delete pods crash sick");
  });
}
