import { onTestFinished } from "vitest";
import { serveCluster } from "../../src/cluster/served-cluster.ts";
import { settingsOf } from "../../src/model/settings/settings.ts";
import { callerOf } from "./caller.ts";

/** A cluster on a free port and the real clock, which stops with the test. */
export async function startServed(options = {}) {
  const faults = [];
  const cluster = await serveCluster({
    settings: settingsOf(options),
    reportError: (context, cause) => faults.push(new Error(context, { cause })),
    ...options,
  });
  onTestFinished(async () => {
    await cluster.stop();
    if (faults.length > 0) throw faults[0];
  });
  return { ...cluster, ...callerOf(cluster.kubeconfig) };
}
