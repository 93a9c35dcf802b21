// A host with containerd, a registry and a resolver, inside the namespaces that ./run has made.
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import dns from "dns-packet";
import { expect, vi } from "vitest";
import { start, wherry } from "../support/processes.ts";
import { REGISTRY, serveImages } from "./images.ts";

export const folder = process.env.WHERRY_TEST_HOST;
if (!folder) throw new Error("these tests change the host's network: run them with `npm run test:containers`");

export const NODE_IP = "192.0.2.1";
export const socket = join(folder, "containerd.sock");
export const hostFlags = ["--cri-socket", socket, "--cni-conf-dir", join(folder, "cni")];
export const kubeconfig = join(folder, "data/kubeconfig");

// The namespaces end whatever is left.
export const unowned = { onTestFinished() {} };

export const eventually = (check) => vi.waitFor(check, { timeout: 60_000, interval: 400 });
export const runWherry = (...args) => wherry(args, unowned).ended;

export function begin(program, args, { input, env } = {}) {
  const running = start(program, args, {
    ...unowned,
    stdio: "pipe",
    env: { KUBECONFIG: kubeconfig, HOME: folder, ...env },
  });
  if (input !== null) running.child.stdin.on("error", () => {}).end(input);
  return running;
}

/** Gives what the program printed, and fails if it did. */
export async function output(program, args, options) {
  const { code, stdout, stderr } = await begin(program, args, options).ended;
  if (code !== 0) throw new Error(`${program} ${args.join(" ")} exited with ${code}: ${stdout}${stderr}`);
  return stdout;
}

async function serveResolver() {
  const resolver = createSocket("udp4").unref();
  resolver.on("message", (bytes, peer) => {
    const { id, questions } = dns.decode(bytes);
    const [{ name, type }] = questions;
    const isKnown = name === "outside.test";
    const answers = isKnown && type === "A" ? [{ type, name, ttl: 1, data: "192.0.2.7" }] : [];
    resolver.send(
      dns.encode({ type: "response", id, flags: isKnown ? 0 : 3, questions, answers }),
      peer.port,
      peer.address,
    );
  });
  await once(resolver.bind(53, "127.0.0.53"), "listening");
}

/** Sets up a containerd that keeps everything in a folder, and gives its arguments. */
export function containerdIn(home, moreSettings = "") {
  mkdirSync(join(home, "cni"), { recursive: true });
  const settings = `
    version = 2
    root = "${home}/root"
    state = "${home}/state"
    disabled_plugins = ["io.containerd.internal.v1.opt"]
    grpc.address = "${home}/containerd.sock"
    [plugins."io.containerd.grpc.v1.cri"]
    sandbox_image = "${REGISTRY}/pause:v1"
    restrict_oom_score_adj = true
    cni = { bin_dir = "/usr/lib/cni", conf_dir = "${home}/cni" }
    ${moreSettings}`;
  writeFileSync(join(home, "containerd.toml"), settings);
  return ["--config", join(home, "containerd.toml"), "--log-level", "error"];
}

export const startContainerd = () => begin("containerd", containerdIn(folder), { env: { NO_PROXY: "*" } });

export async function startHost() {
  const archive = await serveImages(folder);
  await serveResolver();
  const containerd = startContainerd();
  await eventually(async () => expect(await runWherry("doctor", ...hostFlags)).toMatchObject({ code: 0 }));
  return { archive, containerd };
}

export async function startWherry(...flags) {
  const running = wherry(
    ["up", "--runtime", "cri", "--data-dir", join(folder, "data"), ...hostFlags, ...flags],
    unowned,
  );
  await running.printed(/^export KUBECONFIG/m);
  return running;
}
