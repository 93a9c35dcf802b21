import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { type Command, InvalidArgumentError, Option } from "commander";
import { messageOf, UserError } from "../model/meta/errors.ts";
import { isLoopbackUrl } from "../model/values/loopback.ts";
import type { EtcdOptions } from "../store/etcd/etcd-store.ts";

export interface StoreFlags {
  readonly store?: "sqlite" | "etcd";
  readonly etcdEndpoints?: readonly string[];
  readonly etcdCa?: string;
  readonly etcdCert?: string;
  readonly etcdKey?: string;
  readonly etcdPlaintext?: boolean;
}

export function defaultDataFolder(): string {
  const { XDG_DATA_HOME, LOCALAPPDATA } = process.env;
  if (XDG_DATA_HOME) return join(XDG_DATA_HOME, "wherry");
  if (process.platform === "win32" && LOCALAPPDATA) return join(LOCALAPPDATA, "wherry");
  return join(homedir(), process.platform === "darwin" ? "Library/Application Support" : ".local/share", "wherry");
}

/** Adds the flags that say where a cluster's objects are kept. */
export function withStoreFlags(command: Command): Command {
  const collect = (text: string, earlier: string[] = []) => [...earlier, ...text.split(",").map((each) => each.trim())];
  return command
    .addOption(
      new Option("--store <name>", "where objects are kept (default: sqlite)")
        .choices(["sqlite", "etcd"])
        .conflicts("memory"),
    )
    .option("--etcd-endpoints <urls>", "etcd's members, with commas between them", collect)
    .option("--etcd-ca <file>", "the CA that signed etcd's certificates")
    .option("--etcd-cert <file>", "a client certificate for etcd")
    .option("--etcd-key <file>", "that certificate's key")
    .option("--etcd-plaintext", "allow http to an etcd beyond loopback, which sends keys and Secrets in clear");
}

export function parseListenAddress(text: string): { host: string; port: number | undefined } {
  const [whole, host, port] = /^([\w.-]*)(?::(\d+))?$/.exec(text) ?? [];
  if (!whole || Number(port) > 65_535) {
    throw new InvalidArgumentError("It takes an IPv4 address or a host name, and may end in :PORT.");
  }
  return { host: host || "0.0.0.0", port: port ? Number(port) : undefined };
}

function endpointOf(text: string, usesTls: boolean): string {
  const url = text.includes("://") ? text : `${usesTls ? "https" : "http"}://${text}`;
  if (!/^https?:\/\/[^/@]+\/?$/.test(url) || !URL.canParse(url)) {
    throw new UserError("--etcd-endpoints takes URLs such as https://192.0.2.1:2379, with no path or password");
  }
  if (usesTls && url.startsWith("http:"))
    throw new UserError(`${url} must be https for the etcd certificates to apply`);
  return url;
}

/** Checks the `--etcd` flags and reads their files. Returns undefined if the store is not etcd. */
export async function etcdOptionsOf(flags: StoreFlags): Promise<EtcdOptions | undefined> {
  const { store, etcdEndpoints, etcdCa, etcdCert, etcdKey, etcdPlaintext } = flags;
  const usesTls = Boolean(etcdCa || etcdCert || etcdKey);
  if (store !== "etcd" && (etcdEndpoints || usesTls || etcdPlaintext))
    throw new UserError("the --etcd flags need --store etcd");
  if (store !== "etcd") return undefined;
  if (!etcdEndpoints) throw new UserError("--store etcd needs --etcd-endpoints");
  if (!etcdCert !== !etcdKey) throw new UserError("--etcd-cert and --etcd-key go together");
  const endpoints = etcdEndpoints.map((text) => endpointOf(text, usesTls));
  const exposed = endpoints.find((url) => url.startsWith("http:") && !isLoopbackUrl(new URL(url)));
  if (exposed && !etcdPlaintext) {
    throw new UserError(
      `${exposed} would carry the cluster's keys and Secrets in clear: use https with --etcd-ca, or pass --etcd-plaintext if the network is trusted`,
    );
  }
  try {
    const [ca, cert, key] = [etcdCa, etcdCert, etcdKey].map((path) => (path ? readFileSync(path) : undefined));
    const { serverTrust } = await import("../pki/trust.ts");
    (await import("node:tls")).createSecureContext({ ca: serverTrust(ca).ca, cert, key });
    return { endpoints, tls: { ca, cert, key } };
  } catch (error) {
    throw new UserError(`cannot use the etcd certificates: ${messageOf(error)}`, { cause: error });
  }
}
