// Watches the reference cluster, and tells from its objects alone whether it has finished acting on a namespace.
// Nothing here sees a prediction.

import { setTimeout as sleep } from "node:timers/promises";
import { httpClient } from "../../../src/client/http-client.ts";
import { HttpTransport } from "../../../src/client/http-transport.ts";
import { readKubeconfig } from "../../../src/client/kubeconfig.ts";
import { Informers } from "../../../src/informers/view.ts";
import {
  daemonSets,
  deployments,
  pods,
  replicaSets,
  resourceQuotas,
  serviceAccounts,
  statefulSets,
} from "../../../src/model/generated/resources.ts";
import { isPodActive, isPodReady } from "../../../src/model/kinds/pods.ts";
import { findCondition } from "../../../src/model/meta/conditions.ts";
import { Release } from "../../../src/model/release/release.ts";
import { realClock } from "../../../src/time/real-clock.ts";

const QUIET_MS = 3000;
/** The reference has stalled if it has work left and does none of it for this long. */
const STALL_MS = 30_000;

const controllerResources = [deployments, replicaSets, statefulSets, daemonSets];
const watchedResources = [pods, resourceQuotas, serviceAccounts, ...controllerResources];

function pendingWorkOnPod(pod) {
  const { metadata, spec, status } = pod;
  if (!isPodActive(pod)) return "has not been removed";
  if (!spec.nodeName) return !findCondition(status.conditions, "PodScheduled") && "has not been seen by the scheduler";
  if (!status.containerStatuses) return "has not been started by its node";
  const isHealthy = status.phase === "Running" && metadata.annotations?.["sim.wherry/ready"] !== "false";
  return isHealthy && !isPodReady(pod) && "runs, and has not been reported ready";
}

function pendingWorkOnController({ metadata, status }, readyPods) {
  if (status.observedGeneration !== metadata.generation) return "has not been seen by its controller";
  const ready = status.readyReplicas ?? status.numberReady ?? 0;
  const available = status.availableReplicas ?? status.numberAvailable ?? 0;
  return (ready !== readyPods || available !== readyPods) && "has a status that lags behind its pods";
}

export async function observeReference(kubeconfig) {
  const transport = new HttpTransport(await readKubeconfig(kubeconfig), realClock);
  const client = httpClient(transport, "test");
  const stop = new AbortController();
  // Upstream closes a watch that reads slowly, and an informer resumes it.
  const view = new Informers(client, {
    clock: realClock,
    release: new Release(),
    signal: stop.signal,
    reportError: console.error,
  });
  const records = new Map();
  let lastEventAtMs = Date.now();
  let lastPodEventAtMs = Date.now();

  const activePodsIn = (namespace) => view.inNamespace(pods, namespace).filter(isPodActive);
  const readyCountIn = (namespace) => activePodsIn(namespace).filter(isPodReady).length;
  const quotaIn = (namespace) => view.inNamespace(resourceQuotas, namespace)[0];
  /** The pods that the namespace's quota still allows. Undefined if there is no quota. */
  const quotaLeftIn = (namespace) =>
    quotaIn(namespace) && Number(quotaIn(namespace).spec.hard.pods) - activePodsIn(namespace).length;
  const isQuotaStale = (namespace) =>
    quotaIn(namespace) && quotaIn(namespace).status.used?.pods !== String(activePodsIn(namespace).length);

  function recordOf(namespace) {
    if (!records.has(namespace))
      records.set(namespace, { podsCreatedOrDeleted: 0, minReady: 0, hasExceededQuota: false, isResynced: true });
    return records.get(namespace);
  }

  for (const resource of watchedResources) {
    view.of(resource).subscribe(() => {
      lastEventAtMs = Date.now();
    });
  }
  view.of(pods).subscribe(({ previous, next, object: { metadata } }) => {
    const record = recordOf(metadata.namespace);
    if (!previous || !next) record.podsCreatedOrDeleted++;
    record.minReady = Math.min(record.minReady, readyCountIn(metadata.namespace));
    record.hasExceededQuota ||= quotaLeftIn(metadata.namespace) < 0;
    record.isResynced = false;
    lastPodEventAtMs = Date.now();
  });
  await view.synced(watchedResources);

  /** What the reference has yet to do in a namespace, in sentences. */
  function pendingWorkIn(namespace) {
    const about = (object, work) => (work ? `${object.kind} ${object.metadata.name} ${work}` : []);
    // A namespace has one workload, so only a ReplicaSet controls fewer than all of its pods.
    const readyPodsOf = (resource, object) =>
      (resource === replicaSets ? view.controlledBy(pods, object) : activePodsIn(namespace)).filter(isPodReady).length;
    return [
      ...view.inNamespace(pods, namespace).flatMap((pod) => about(pod, pendingWorkOnPod(pod))),
      ...controllerResources.flatMap((resource) =>
        view
          .inNamespace(resource, namespace)
          .flatMap((object) => about(object, pendingWorkOnController(object, readyPodsOf(resource, object)))),
      ),
      !view.get(serviceAccounts, { namespace, name: "default" }) && "the default ServiceAccount is missing",
      // Upstream does not enforce a quota until its status is there, and enforces it by the usage in that status.
      isQuotaStale(namespace) && "the quota's usage is missing or stale",
      quotaLeftIn(namespace) > 0 && !recordOf(namespace).isResynced && "a refused pod may be waiting for its retry",
    ].filter(Boolean);
  }

  /** Upstream recounts a quota every 5 minutes, and retries a refused pod after up to 1000 s. A write hastens both. */
  async function resync(namespace) {
    const now = String(Date.now());
    const patch = (resource, { metadata }, body) => client.patch(resource, metadata, { type: "merge", body });
    if (isQuotaStale(namespace)) return patch(resourceQuotas, quotaIn(namespace), { spec: { hard: { secrets: now } } });
    recordOf(namespace).isResynced = true;
    // A Deployment is left alone, because a change to its annotations would raise its generation.
    for (const resource of [replicaSets, statefulSets, daemonSets])
      for (const object of view.inNamespace(resource, namespace))
        await patch(resource, object, { metadata: { annotations: { resynced: now } } });
  }

  /** Waits until no watched object has changed for `quietMs`. */
  async function untilQuiet(quietMs) {
    lastEventAtMs = Date.now();
    while (Date.now() - lastEventAtMs < quietMs) await sleep(100);
  }

  /** Waits until the reference is quiet and has no work left, or has stalled. Gives the work left, by namespace. */
  async function untilSettled(namespaces, quietMs = QUIET_MS) {
    const startMs = Date.now();
    for (;;) {
      await untilQuiet(quietMs);
      const pending = new Map(
        namespaces.map((name) => [name, pendingWorkIn(name)]).filter(([, work]) => work.length > 0),
      );
      if (pending.size === 0 || Date.now() - Math.max(startMs, lastPodEventAtMs) > STALL_MS) return pending;
      for (const namespace of pending.keys()) await resync(namespace);
    }
  }

  return {
    activePodsIn,
    readyCountIn,
    recordOf,
    untilSettled,
    /** Counts creations, deletions and the fewest ready pods from now on. */
    startCounting(namespace) {
      Object.assign(recordOf(namespace), { podsCreatedOrDeleted: 0, minReady: readyCountIn(namespace) });
    },
    close() {
      stop.abort();
      transport.close();
    },
  };
}
