import { httpClient } from "../../client/http-client.ts";
import { HttpTransport } from "../../client/http-transport.ts";
import { readKubeconfig } from "../../client/kubeconfig.ts";
import { serverMinorOf } from "../../client/server-release.ts";
import type { Client } from "../../model/interfaces/client.ts";
import { StatusError, UserError } from "../../model/meta/errors.ts";
import { realClock } from "../../time/real-clock.ts";
import type { LiveCluster } from "./copy.ts";

interface Connection extends LiveCluster {
  readonly client: Pick<Client, "list" | "discover">;
  /** The context's namespace. */
  readonly namespace: string;
}

/** Connects to the cluster of the current kubeconfig context for as long as `work` takes. */
export async function withLiveCluster<T>(work: (live: Connection) => Promise<T>): Promise<T> {
  const context = await readKubeconfig();
  const { contextName, namespace = "default" } = context;
  const transport = new HttpTransport({ ...context, usesHttp1: true }, realClock);
  try {
    const minorVersion = await serverMinorOf(transport);
    return await work({ client: httpClient(transport, "wherry"), contextName, namespace, minorVersion });
  } catch (cause) {
    if (!(cause instanceof StatusError)) throw cause;
    throw new UserError(`cannot read context ${contextName}: ${cause.message}`, { cause });
  } finally {
    transport.close();
  }
}
