import { httpClient } from "../../client/http-client.ts";
import { HttpTransport } from "../../client/http-transport.ts";
import { readKubeconfig } from "../../client/kubeconfig.ts";
import { serverMinorOf } from "../../client/server-release.ts";
import { StatusError, UserError } from "../../model/meta/errors.ts";
import { realClock } from "../../time/real-clock.ts";
import type { Mode } from "../apply/modes.ts";
import type { PlanRequest } from "../plan-request.ts";
import { deployedReleases, releaseOf } from "../sources/helm-releases.ts";
import { type InputOptions, readInputs } from "../sources/inputs.ts";
import { copyLiveCluster } from "./copy.ts";

type LiveChangeOptions = Partial<Pick<InputOptions, "namespace" | "release" | "values" | "onSkipped">> & {
  readonly mode: Mode;
  readonly kubeVersion?: number;
};

/** Reads the manifests, and copies the cluster of the current kubeconfig context. */
export async function readLiveChange(paths: readonly string[], options: LiveChangeOptions): Promise<PlanRequest> {
  const { mode, release, values, onSkipped } = options;
  const context = await readKubeconfig();
  const namespace = options.namespace ?? context.namespace ?? "default";
  const transport = new HttpTransport({ ...context, usesHttp1: true }, realClock);
  const client = httpClient(transport, "wherry");
  try {
    const minorVersion = await serverMinorOf(transport);
    const kubeMinor = options.kubeVersion ?? minorVersion;
    const installed = () => deployedReleases(client, namespace);
    // Discovery fails on a server too old for its aggregated form. Helm is then told of the built-in kinds.
    const served = async () => (kubeMinor === minorVersion ? client.discover().catch(() => undefined) : undefined);
    const manifests = await readInputs(paths, { namespace, release, values, installed, served, kubeMinor, onSkipped });
    const history = (mode === "helm" && releaseOf(await installed(), manifests, release)?.manifests()) || [];
    const live = { client, contextName: context.contextName, minorVersion };
    return { manifests, history, namespace, copy: await copyLiveCluster(live, [...manifests, ...history], namespace) };
  } catch (cause) {
    if (!(cause instanceof StatusError)) throw cause;
    throw new UserError(`cannot read context ${context.contextName}: ${cause.message}`, { cause });
  } finally {
    transport.close();
  }
}
