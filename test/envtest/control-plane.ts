// Starts `etcd` and `kube-apiserver` from a folder of assets, as envtest does.
import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect } from "vitest";
import { issueServerCertificate } from "../../src/pki/certificates.ts";
import { createClusterKeys, kubeconfigOf } from "../../src/pki/cluster-keys.ts";
import { callerOf } from "../support/caller.ts";
import { scratchFolder } from "../support/folders.ts";
import { start, wherry } from "../support/processes.ts";

export async function standIns(...options) {
  const { stdout } = await wherry(["envtest", ...options], { env: { XDG_CACHE_HOME: scratchFolder() } }).ended;
  return stdout.trim();
}

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

export const privateKey = (type, options) =>
  generateKeyPairSync(type, options).privateKey.export({ type: type === "rsa" ? "pkcs1" : "sec1", format: "pem" });

/** `files` are written beside the keys, in the folder where both programs run. */
export async function controlPlane(assets, files = {}) {
  const cwd = scratchFolder();
  const [serving, clients] = [createClusterKeys(), createClusterKeys()];
  const { cert, key } = issueServerCertificate(serving.authority, ["127.0.0.1"]);
  const allFiles = {
    "apiserver.crt": cert,
    "apiserver.key": key,
    "clients.crt": clients.authority.cert,
    "tokens.key": privateKey("ec", { namedCurve: "P-256" }),
    ...files,
  };
  for (const [name, text] of Object.entries(allFiles)) writeFileSync(join(cwd, name), text);
  const port = await freePort();
  const etcdUrl = `http://127.0.0.1:${await freePort()}`;
  const kubeconfig = kubeconfigOf({ authority: serving.authority, admin: clients.admin }, `https://127.0.0.1:${port}`);
  const { call } = callerOf(kubeconfig);
  const defaults = {
    "etcd-servers": etcdUrl,
    "cert-dir": cwd,
    "secure-port": port,
    "bind-address": "127.0.0.1",
    "advertise-address": "192.0.2.1",
    "client-ca-file": "clients.crt",
    "service-account-issuer": "https://issuer.test/",
    "service-account-key-file": "tokens.key",
    "service-account-signing-key-file": "tokens.key",
    "service-cluster-ip-range": "10.0.0.0/24",
    "authorization-mode": "RBAC",
    "disable-admission-plugins": "ServiceAccount",
    "allow-privileged": true,
  };

  async function answering(running, isUp) {
    const hasSettled = async () => running.child.exitCode !== null || isUp().catch(() => false);
    await expect.poll(hasSettled, { timeout: 50_000, interval: 20 }).toBe(true);
    expect(running.child.exitCode, running.output.stderr).toBeNull();
    return running;
  }

  async function startEtcd() {
    const urls = ["--listen-client-urls", etcdUrl, "--advertise-client-urls", etcdUrl];
    const args = ["-data-dir", "data", ...urls, "--listen-peer-urls=http://127.0.0.1:0"];
    return answering(start(join(assets, "etcd"), args, { cwd }), async () => (await fetch(`${etcdUrl}/health`)).ok);
  }

  /** A flag that is undefined is left out, and one that is a list is repeated. */
  const argsOf = (flags = {}) =>
    Object.entries({ ...defaults, ...flags }).flatMap(([name, value]) =>
      [value ?? []].flat().map((each) => `--${name}=${each}`),
    );
  const spawnApiServer = (flags = {}, env = {}) => start(join(assets, "kube-apiserver"), argsOf(flags), { cwd, env });
  const startApiServer = (flags = {}, env = {}) =>
    answering(spawnApiServer(flags, env), async () => (await call("GET", "/readyz")).code === 200);

  return { cwd, port, etcdUrl, kubeconfig, call, startEtcd, argsOf, spawnApiServer, startApiServer };
}
