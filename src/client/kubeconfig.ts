import { readFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { messageOf, UserError } from "../model/errors.ts";
import { parseYaml } from "../wire/yaml.ts";
import type { Connection } from "./http-transport.ts";

type Entry = Readonly<Record<string, string | undefined>>;
type Named<Key extends string> = readonly ({ readonly name: string } & Partial<Record<Key, Entry>>)[];

interface Kubeconfig {
  readonly "current-context"?: string;
  readonly contexts?: Named<"context">;
  readonly clusters?: Named<"cluster">;
  readonly users?: Named<"user">;
}

async function connectionIn(path: string): Promise<Connection> {
  const config = (parseYaml(await readFile(path, "utf8")) ?? {}) as Kubeconfig;
  const context = config.contexts?.find(({ name }) => name === config["current-context"])?.context;
  if (!context) throw new Error("it has no current context");
  const cluster = config.clusters?.find(({ name }) => name === context.cluster)?.cluster;
  const user = config.users?.find(({ name }) => name === context.user)?.user ?? {};
  if (!cluster?.server?.startsWith("https://")) throw new Error("its current context names no https server");
  if (user.exec || user["auth-provider"])
    throw new Error("credential plugins are not supported; use a certificate or a token");

  const fileAt = (name: string | undefined) => (name ? readFile(resolve(dirname(path), name)) : undefined);
  const material = (entry: Entry, key: string) => {
    const inline = entry[`${key}-data`];
    return inline ? Buffer.from(inline, "base64") : fileAt(entry[key]);
  };
  return {
    server: cluster.server,
    token: user.token ?? (await fileAt(user.tokenFile))?.toString().trim(),
    tls: {
      ca: await material(cluster, "certificate-authority"),
      cert: await material(user, "client-certificate"),
      key: await material(user, "client-key"),
      rejectUnauthorized: !cluster["insecure-skip-tls-verify"],
      ...(cluster["tls-server-name"] && { servername: cluster["tls-server-name"] }),
    },
  };
}

/** How to reach the cluster of a kubeconfig's current context. */
export function readKubeconfig(path: string): Promise<Connection> {
  return connectionIn(path).catch((error) => {
    throw new UserError(`cannot use the kubeconfig ${path}: ${messageOf(error)}`, { cause: error });
  });
}
