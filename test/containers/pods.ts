import { existsSync, readFileSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { eventually, folder, NODE_IP } from "./host.ts";
import { LOGIN, REGISTRY } from "./images.ts";
import { image, nodeProgram, object, pod, running, staying, workspace } from "./workspace.ts";

export function podTests() {
  test("init containers, sidecars, hooks and signals come in order", async () => {
    const { apply, kubectl, ready } = await workspace("order");
    const volumeMounts = [{ name: "out", mountPath: "/out" }];
    const say = (word) => `echo ${word} >>/out/story`;
    const hook = (script) => ({ exec: { command: ["sh", "-c", script] } });
    const sidecar = running(
      `trap '${say("sidecar-stops")}; exit' TERM; sleep 1; ${say("sidecar")}; httpd -p 81; sleep 3600 & wait`,
      {
        name: "sidecar",
        restartPolicy: "Always",
        startupProbe: { tcpSocket: { port: 81 }, periodSeconds: 1, failureThreshold: 30 },
        volumeMounts,
      },
    );
    const stubborn = running(`trap '${say("term")}' TERM; while true; do sleep 1 & wait; done`, {
      lifecycle: { postStart: hook(`sleep 1; ${say("post-start")}`), preStop: hook(say("pre-stop")) },
      volumeMounts,
    });
    await apply(
      pod("story", {
        terminationGracePeriodSeconds: 4,
        initContainers: [sidecar, running(say("init"), { name: "init", volumeMounts })],
        containers: [stubborn, staying(say("second"), { name: "second", volumeMounts })],
        volumes: [{ name: "out", hostPath: { path: `${folder}/order`, type: "DirectoryOrCreate" } }],
      }),
    );
    await ready("story");
    await kubectl("delete pod story");
    const story = readFileSync(`${folder}/order/story`, "utf8").trim().split("\n");
    expect(story).toEqual(["sidecar", "init", "post-start", "second", "pre-stop", "term", "sidecar-stops"]);
  });

  test("variables and volumes carry ConfigMaps, Secrets and the pod's own fields, and files follow changes", async () => {
    const { apply, get, ready, shell } = await workspace("config");
    const settings = (color) => object("v1", "ConfigMap", "settings", { data: { color } });
    const app = staying("true", {
      envFrom: [{ prefix: "C_", configMapRef: { name: "settings" } }],
      env: [
        { name: "WORD", valueFrom: { secretKeyRef: { name: "login", key: "word" } } },
        { name: "IP", valueFrom: { fieldRef: { fieldPath: "status.podIP" } } },
        { name: "MEBIBYTES", valueFrom: { resourceFieldRef: { resource: "limits.memory", divisor: "1Mi" } } },
        { name: "BOTH", value: "$(C_color)-$(WORD)-$$(WORD)" },
      ],
      resources: { limits: { memory: "64Mi" } },
      volumeMounts: [
        { name: "settings", mountPath: "/settings" },
        { name: "settings", mountPath: "/pinned", subPath: "color" },
        { name: "login", mountPath: "/login" },
        { name: "self", mountPath: "/self" },
      ],
    });
    const volumes = [
      { name: "settings", configMap: { name: "settings" } },
      { name: "login", secret: { secretName: "login", defaultMode: 0o400 } },
      { name: "self", downwardAPI: { items: [{ path: "meta/labels", fieldRef: { fieldPath: "metadata.labels" } }] } },
    ];
    await apply(
      pod("app", { containers: [app], volumes }),
      settings("red"),
      object("v1", "Secret", "login", { stringData: { word: "sesame" } }),
    );
    await ready("app");
    const { podIP } = (await get("pod/app")).status;
    expect(await shell("app", "echo $BOTH $IP $MEBIBYTES $KUBERNETES_SERVICE_HOST")).toBe(
      `red-sesame-$(WORD) ${podIP} 64 10.96.0.1\n`,
    );
    expect(await shell("app", "stat -Lc %a /login/word; cat /login/word /self/meta/labels")).toBe(
      '400\nsesameapp="app"',
    );
    await apply(settings("blue"));
    await eventually(async () => expect(await shell("app", "cat /settings/color /pinned")).toBe("bluered"));
  });

  test("security contexts and limits apply, and what cannot is refused by name", async () => {
    const { apply, ready, shell, container, events } = await workspace("security");
    const volumes = [{ name: "work", emptyDir: {} }];
    const work = (subPath) => ({ volumeMounts: [{ name: "work", mountPath: "/work", subPath }] });
    const securityContext = {
      readOnlyRootFilesystem: true,
      allowPrivilegeEscalation: false,
      capabilities: { drop: ["ALL"] },
      seccompProfile: { type: "RuntimeDefault" },
    };
    await apply(
      pod("locked", {
        securityContext: { runAsUser: 1000, runAsGroup: 2000, fsGroup: 3000 },
        containers: [staying("true", { securityContext, ...work("a/b") })],
        volumes,
      }),
      pod("grouped", {
        securityContext: { fsGroup: 3000 },
        containers: [staying("true", work())],
        volumes: [
          {
            name: volumes[0].name,
            downwardAPI: { items: [{ path: "d/k", fieldRef: { fieldPath: "metadata.name" } }] },
          },
        ],
      }),
      pod("root", { securityContext: { runAsNonRoot: true }, containers: [staying("true")] }),
      pod("labelled", { securityContext: { seLinuxOptions: { level: "s0" } }, containers: [staying("true")] }),
      pod("mapped", { hostUsers: false, containers: [staying("true")] }),
      pod("unsafe", {
        securityContext: { sysctls: [{ name: "kernel.msgmax", value: "1" }] },
        containers: [staying("true")],
      }),
      pod("astray", {
        initContainers: [running(`ln -s ${folder} /work/link`, { name: "init", ...work() })],
        containers: [staying("true", work("link"))],
        volumes,
      }),
      pod("greedy", {
        restartPolicy: "Never",
        containers: [
          running("exec dd if=/dev/zero of=/dev/null bs=200M", { resources: { limits: { memory: "32Mi" } } }),
        ],
      }),
    );
    await ready("locked", "grouped", "labelled");
    expect(await shell("grouped", "stat -Lc '%g %a' /work/d; grep -c ip6- /etc/hosts")).toMatch(/^3000 2755\n5\s*$/);
    const facts = await shell(
      "locked",
      "id -u; id -G; touch /work/x; stat -c %g /work/x; touch /x 2>&1; cat /proc/self/status",
    );
    expect(facts).toMatch(/^1000\n2000 3000\n3000\n.*Read-only file system\n/);
    expect(facts).toMatch(/CapBnd:\t0+\n.*NoNewPrivs:\t1\nSeccomp:\t2\n/s);
    await eventually(async () => {
      const noted = await events();
      expect(noted).toContain("container has runAsNonRoot and image will run as root");
      expect(noted).toContain("Wherry does not support spec.hostUsers");
      expect(noted).toContain('SysctlForbidden: forbidden sysctl: "kernel.msgmax" not allowlisted');
      expect(noted).toContain('subPath "link" leads out of its volume');
    });
    for (const name of ["root", "mapped", "astray"]) expect((await container(name)).containerID).toBeUndefined();
    await eventually(async () =>
      expect((await container("greedy")).state.terminated).toMatchObject({ exitCode: 137, reason: "OOMKilled" }),
    );
  });

  test("a pod that does not fit is rejected, and a resize is refused, made in place, or made by a restart", async () => {
    const { apply, get, kubectl, ready, container, shell } = await workspace("sizes");
    const { name: nodeName } = (await get("nodes")).items[0].metadata;
    const resources = { requests: { cpu: "10m", memory: "16Mi" }, limits: { memory: "64Mi" } };
    const resizePolicy = [{ resourceName: "cpu", restartPolicy: "RestartContainer" }];
    await apply(
      pod("app", { restartPolicy: "OnFailure", containers: [staying("true", { resources, resizePolicy })] }),
      pod("large", { nodeName, containers: [staying("true", { resources: { requests: { cpu: "5000" } } })] }),
    );
    await ready("app");
    const resize = (resources) =>
      kubectl(
        "patch pod app --subresource resize -p",
        JSON.stringify({ spec: { containers: [{ name: "app", resources }] } }),
      );
    const limit = () =>
      shell("app", "cd /sys/fs/cgroup; cat memory.max 2>/dev/null || cat memory/memory.limit_in_bytes");
    await resize({ requests: { cpu: "5000" }, limits: { memory: "96Mi" } });
    await eventually(async () => expect((await get("pod/app")).status.conditions[0].reason).toBe("Infeasible"));
    expect([await limit(), (await get("pod/large")).status.reason]).toEqual([`${64 * 2 ** 20}\n`, "OutOfcpu"]);

    await resize({ requests: { cpu: "10m" } });
    await eventually(async () => expect((await container("app")).resources.limits).toEqual({ memory: "96Mi" }));
    expect([await limit(), (await container("app")).restartCount]).toEqual([`${96 * 2 ** 20}\n`, 0]);
    await resize({ requests: { cpu: "20m" } });
    await eventually(async () =>
      expect(await container("app")).toMatchObject({
        restartCount: 1,
        ready: true,
        resources: { requests: { cpu: "20m" } },
      }),
    );
  });

  test("a pod that passes a limit on storage is evicted, and its files go", async () => {
    const { apply, get } = await workspace("limits");
    const fill = (path) => `dd if=/dev/zero of=${path} bs=1M count=2`;
    await apply(
      pod("volume", {
        containers: [staying(fill("/work/large"), { volumeMounts: [{ name: "work", mountPath: "/work" }] })],
        volumes: [{ name: "work", emptyDir: { sizeLimit: "1Mi" } }],
      }),
      pod("layer", {
        containers: [staying(fill("/large"), { resources: { limits: { "ephemeral-storage": "1Mi" } } })],
      }),
    );
    const messages = {
      volume: 'Usage of EmptyDir volume "work" exceeds the limit "1Mi". ',
      layer: "Pod ephemeral local storage usage exceeds the total limit of containers 1Mi. ",
    };
    for (const [name, message] of Object.entries(messages)) {
      await eventually(async () => {
        const { metadata, status } = await get(`pod/${name}`);
        expect(status).toMatchObject({ phase: "Failed", reason: "Evicted", message });
        expect(existsSync(`${folder}/data/node/pods/${metadata.uid}`)).toBe(false);
      });
    }
  });

  test("a pod that is deleted by force while its containers start leaves nothing behind", async () => {
    const { apply, get, kubectl } = await workspace("forced");
    const volumeMounts = [{ name: "work", mountPath: "/work", subPath: "part" }];
    const containers = ["a", "b", "c", "d"].map((name) => running("true", { name, volumeMounts }));
    await apply(pod("app", { containers, volumes: [{ name: "work", emptyDir: {} }] }));
    const files = `${folder}/data/node/pods/${(await get("pod/app")).metadata.uid}`;
    await vi.waitUntil(() => existsSync(`${files}/sub-paths`), { timeout: 60_000, interval: 20 });
    await kubectl("delete pod app --force");
    await eventually(() => expect(existsSync(files)).toBe(false));
  });

  test("pulls follow their policy and use pull secrets", async () => {
    const { apply, ready, container } = await workspace("pulls");
    const config = JSON.stringify({ auths: { [REGISTRY]: { auth: LOGIN } } });
    const containers = [{ name: "app", image: `${REGISTRY}/private:v2`, imagePullPolicy: "Always" }];
    await apply(
      object("v1", "Secret", "login", {
        type: "kubernetes.io/dockerconfigjson",
        stringData: { ".dockerconfigjson": config },
      }),
      pod("member", { containers, imagePullSecrets: [{ name: "login" }] }),
      pod("stranger", { containers }),
      pod("never", { containers: [{ name: "app", image: image("v9"), imagePullPolicy: "Never" }] }),
      pod("malformed", { containers: [{ name: "app", image: `${REGISTRY}/UP:a:b` }] }),
    );
    await ready("member");
    expect((await container("malformed")).state.waiting.reason).toBe("InvalidImageName");
    await eventually(async () => expect((await container("stranger")).state.waiting.reason).toBe("ImagePullBackOff"));
    expect((await container("never")).state.waiting.reason).toBe("ErrImageNeverPull");
  });

  test("a gRPC probe follows the health service, and a host port reaches the pod", async () => {
    const { apply, ready, events } = await workspace("grpc");
    const server = `let status = 2;
      require("http").createServer((_, response) => { status = 1; response.end("serving"); }).listen(8080);
      require("http2").createServer((request, response) => {
        response.setHeader("content-type", "application/grpc");
        response.addTrailers({ "grpc-status": "0" });
        request.resume().on("end", () => response.end(Buffer.of(0, 0, 0, 0, 2, 8, status)));
      }).listen(9000);`;
    const ports = [{ containerPort: 8080, hostPort: 22080 }];
    await apply(
      pod("health", nodeProgram(server, { ports, readinessProbe: { grpc: { port: 9000 }, periodSeconds: 1 } })),
    );
    await eventually(async () => expect(await events()).toContain('service unhealthy (responded with "NOT_SERVING")'));
    expect(await (await fetch(`http://${NODE_IP}:22080`)).text()).toBe("serving");
    await ready("health");
  });
}
