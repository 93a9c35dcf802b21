import { randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { PassThrough } from "node:stream";
import { text } from "node:stream/consumers";
import { KubeConfig, PortForward } from "@kubernetes/client-node";
import { expect, test } from "vitest";
import { begin, eventually, folder, kubeconfig } from "./host.ts";
import { image, pod, running, webServer, workspace } from "./workspace.ts";

export function streamTests() {
  test.for(["websocket", "spdy"])("exec, cp, attach and port-forward work over %s", async (protocol) => {
    const space = await workspace(protocol);
    const isOn = String(protocol === "websocket");
    const env = { KUBECTL_REMOTE_COMMAND_WEBSOCKETS: isOn, KUBECTL_PORT_FORWARD_WEBSOCKETS: isOn };
    const kubectl = (line, rest = [], input = undefined) => space.begin(line, rest, { env, input });
    const echo = running('read line; echo "heard $line"; read line', { stdin: true });
    await space.apply(pod("web", { containers: [webServer()] }), pod("echo", { containers: [echo] }));
    await space.ready("web", "echo");

    const ended = await kubectl("exec -v=7 -i web -- sh -c", ["cat; echo aside >&2; exit 7"], "through").ended;
    expect(ended).toMatchObject({ code: 7, stdout: "through", stderr: expect.stringContaining("aside\n") });
    // kubectl would fall back to SPDY in silence.
    expect(ended.stderr.includes('verb="POST"')).toBe(protocol === "spdy");
    const inside = `kubectl -n ${protocol} exec -it web -- sh -c 'until stty size | grep 33; do sleep 0.2; done; tty'`;
    const terminal = await begin("script", ["-qec", `stty rows 33 cols 99; ${inside}`, "/dev/null"], {
      env,
      input: null,
    }).ended;
    expect(terminal.stdout).toMatch(/33 99\s+\/dev\/pts\/\d/);

    const bytes = randomBytes(8 * 2 ** 20);
    const path = `${folder}/${protocol}`;
    writeFileSync(path, bytes);
    expect(await kubectl(`cp ${path} web:/www/large`).ended).toMatchObject({
      code: 0,
      stderr: expect.not.stringContaining("error"),
    });
    expect(await kubectl(`cp web:/www/large ${path}.back`).ended).toMatchObject({
      code: 0,
      stderr: expect.not.stringContaining("error"),
    });
    expect(readFileSync(`${path}.back`).equals(bytes)).toBe(true);

    const forwarding = kubectl("port-forward -v=7 web :8080");
    const [, port] = await forwarding.printed(/127\.0\.0\.1:(\d+)/);
    expect(Buffer.from(await (await fetch(`http://127.0.0.1:${port}/large`)).arrayBuffer()).equals(bytes)).toBe(true);
    forwarding.child.kill();
    expect((await forwarding.ended).stderr.includes('verb="POST"')).toBe(protocol === "spdy");

    const attached = kubectl("attach -i echo", [], null);
    attached.child.stdin.write("hello\n");
    await attached.printed(/heard hello/);
    attached.child.kill();

    const refused = await kubectl("exec web --as nobody -- true").ended;
    expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining("Forbidden") });
  });

  test("logs, debug, top and a client library's port-forward work", async () => {
    const { apply, kubectl, begin, ready, shell } = await workspace("inspect");
    const talker = running("seq 3; printf '%40000s\\n' long; until [ -e /tmp/go ]; do sleep 0.2; done; echo last >&2");
    await apply(
      pod("talker", { restartPolicy: "Never", containers: [talker] }),
      pod("web", { containers: [webServer()] }),
    );
    await ready("talker", "web");
    const long = `${"long".padStart(40_000)}\n`;
    // The runtime writes the long line in three pieces, and a kubelet counts each.
    await eventually(async () => expect(await kubectl("logs talker --tail=4")).toBe(`3\n${long}`));
    await eventually(async () => expect(await kubectl("logs talker --since=1s")).toBe(""));
    const following = begin("logs talker -f");
    await following.printed(/long/);
    await begin("exec talker -- touch /tmp/go").ended;
    expect(await following.ended).toMatchObject({ code: 0, stdout: `1\n2\n3\n${long}last\n` });

    await kubectl(`debug web --image=${image()} --profile=general -c probe --target=app -- ps`);
    await eventually(async () => expect(await kubectl("logs web -c probe")).toContain("httpd -p 8080"));

    await shell("web", "dd if=/dev/zero of=/dev/shm/ballast bs=1M count=20");
    await eventually(async () => expect(await kubectl("top pod web")).toMatch(/web +\d+m +2\dMi/));
    expect(await kubectl("top node")).toMatch(/ [1-9]\d*m .* [1-9]\d*Mi/);

    const config = new KubeConfig();
    const request = new PassThrough();
    const response = new PassThrough();
    config.loadFromFile(kubeconfig);
    const socket = await new PortForward(config).portForward("inspect", "web", [8080], response, null, request);
    socket.on("close", () => response.end());
    request.write("GET / HTTP/1.0\r\n\r\n");
    expect(await text(response)).toMatch(/\r\n\r\nv1\n$/);
  });
}
