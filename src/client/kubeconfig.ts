import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { messageOf, UserError } from "../model/meta/errors.ts";
import type { Json } from "../model/values/json.ts";
import { serverTrust } from "../pki/trust.ts";
import { decodeText } from "../wire/text.ts";
import { parseYaml } from "../wire/yaml.ts";
import { credentialPlugin, type ExecConfig } from "./credential-plugin.ts";
import type { Connection } from "./http-transport.ts";
import { type ImpersonationConfig, impersonationHeaders } from "./impersonation.ts";
import { proxyFor } from "./proxy.ts";
import { systemRoots } from "./system-roots.ts";
import { tokenFile } from "./token-file.ts";

type KubeconfigSection = "context" | "cluster" | "user";
type KubeconfigEntry = Readonly<Record<string, string | undefined>> &
  ImpersonationConfig & {
    readonly exec?: ExecConfig;
    readonly extensions?: readonly { readonly name: string; readonly extension: Json }[];
  };
type NamedEntries = readonly ({ readonly name: string } & Partial<Record<KubeconfigSection, KubeconfigEntry>>)[];
type Kubeconfig = Partial<Record<`${KubeconfigSection}s`, NamedEntries>> & { readonly "current-context"?: string };

/** Part of a kubeconfig, with the folder of its file, because paths inside a kubeconfig are relative to that. */
interface WithFolder<T> {
  readonly content: T;
  readonly folder: string;
}

export interface KubeContext extends Connection {
  readonly contextName: string;
  readonly namespace: string | undefined;
  /** The CA bundle that the kubeconfig gives for the cluster. */
  readonly caBundle: string | undefined;
}

/** Where several files define a name, the first one counts. */
function entryNamed(files: readonly WithFolder<Kubeconfig>[], section: KubeconfigSection, name: string | undefined) {
  return files.flatMap(({ content, folder }): WithFolder<KubeconfigEntry>[] => {
    const entry = content[`${section}s`]?.find((each) => each.name === name)?.[section];
    return entry ? [{ content: entry, folder }] : [];
  })[0];
}

async function inlineOrFile(
  { content, folder }: WithFolder<KubeconfigEntry>,
  key: string,
): Promise<Buffer | undefined> {
  const inline = content[`${key}-data`];
  const file = content[key];
  if (inline) return Buffer.from(inline, "base64");
  return file ? readFile(resolve(folder, file)) : undefined;
}

async function currentContextIn(paths: readonly string[]): Promise<KubeContext> {
  const files = await Promise.all(
    paths.map(async (path) => ({
      content: (parseYaml(decodeText(await readFile(path))) ?? {}) as Kubeconfig,
      folder: dirname(path),
    })),
  );
  const contextName = files.map(({ content }) => content["current-context"]).find(Boolean);
  const context = entryNamed(files, "context", contextName)?.content;
  if (!contextName || !context) throw new Error("it has no current context");
  const cluster = entryNamed(files, "cluster", context.cluster);
  const user = entryNamed(files, "user", context.user) ?? { content: {}, folder: "" };
  const server = cluster?.content.server;
  if (!cluster || !server?.startsWith("https://")) throw new Error("its current context names no https server");
  if (user.content["auth-provider"]) throw new Error("auth-provider is not supported; use an exec credential plugin");

  const { "tls-server-name": servername, "insecure-skip-tls-verify": isInsecure, extensions } = cluster.content;
  const ca = await inlineOrFile(cluster, "certificate-authority");
  const cert = await inlineOrFile(user, "client-certificate");
  const { token, tokenFile: tokenPath, exec } = user.content;
  const proxyUrl = cluster.content["proxy-url"];
  const clusterInfo = {
    server,
    "tls-server-name": servername,
    "insecure-skip-tls-verify": isInsecure,
    "certificate-authority-data": ca?.toString("base64"),
    "proxy-url": proxyUrl,
    config: extensions?.find(({ name }) => name === "client.authentication.k8s.io/exec")?.extension,
  };
  const plugin = exec && !token && !tokenPath && !cert ? credentialPlugin(exec, user.folder, clusterInfo) : undefined;
  return {
    contextName,
    namespace: context.namespace || undefined,
    server,
    token,
    credentials: tokenPath ? await tokenFile(resolve(user.folder, tokenPath), token) : plugin,
    headers: impersonationHeaders(user.content),
    proxy: proxyFor(new URL(server), proxyUrl),
    caBundle: ca?.toString(),
    tls: {
      ...(!isInsecure && serverTrust(ca ?? (await systemRoots()))),
      cert,
      key: await inlineOrFile(user, "client-key"),
      rejectUnauthorized: !isInsecure,
      ...(servername && { servername }),
    },
  };
}

function defaultPaths(): string[] {
  const listed = (process.env.KUBECONFIG ?? "").split(delimiter).filter(Boolean);
  if (listed.length === 0) return [join(homedir(), ".kube", "config")];
  // kubectl skips the files in KUBECONFIG that do not exist.
  return listed.some(existsSync) ? listed.filter(existsSync) : listed;
}

/** Reads the connection settings of the current context. With no path, it reads the files that kubectl would. */
export function readKubeconfig(path?: string): Promise<KubeContext> {
  const paths = path === undefined ? defaultPaths() : [path];
  return currentContextIn(paths).catch((error) => {
    throw new UserError(`cannot use the kubeconfig ${paths.join(delimiter)}: ${messageOf(error)}`, { cause: error });
  });
}
