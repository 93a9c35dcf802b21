import { byNode } from "../informers/indexes.ts";
import type { Change } from "../informers/informer.ts";
import type { Informers } from "../informers/view.ts";
import { configMaps, nodes, pods, secrets } from "../model/generated/resources.ts";
import type { Node, Pod, PodStatus } from "../model/generated/types.ts";
import type { Client } from "../model/interfaces/client.ts";
import type { Environment } from "../model/interfaces/environment.ts";
import { disruptedStatus } from "../model/kinds/pod-disruption.ts";
import { isPodFinished } from "../model/kinds/pods.ts";
import { hasReason } from "../model/meta/errors.ts";
import { isDeleting, type KubeObject, keyOf, nameOfKey, revisionOf } from "../model/meta/object.ts";
import { canonicalize } from "../model/schema/canonical.ts";
import type { NodeRules } from "../model/settings/node-rules.ts";
import { EventRecorder } from "../reconcile/event-recorder.ts";
import { type ReconcileResult, WorkQueue } from "../reconcile/work-queue.ts";
import type { Refusal } from "./admission.ts";
import type { Admitted } from "./allocations.ts";
import { Allocations } from "./allocations.ts";
import type { Eviction } from "./eviction/verdicts.ts";
import { podStatusOf, rejectedStatusOf } from "./pod-status.ts";
import { PodSync, type PodSyncState } from "./pod-sync.ts";
import type { Creators } from "./references.ts";
import type { Runtime } from "./runtime.ts";
import { podStatusReason } from "./status-reason.ts";

export interface AgentOptions {
  readonly client: Client;
  readonly informers: Informers;
  readonly environment: Environment;
  readonly runtime: Runtime;
  readonly rules: NodeRules;
  /** Whether this agent is, right now, the one that runs the node's pods. One agent can serve thousands. */
  serves(node: Node): boolean;
  readonly creators?: Creators;
  /** Loads a pod's Secrets and ConfigMaps. It is needed where the informers show only those that were asked for. */
  readonly fetchReferences?: ((pod: Pod) => Promise<void>) | undefined;
  /** Why a real node rejects a pod that would fit it. */
  refusalOf?(pod: Pod): Refusal | undefined;
  evictionOf?(pod: Pod): Eviction | undefined;
}

interface Progress {
  readonly pod: Pod;
  readonly wakeAtMs?: number;
}

export function internalIpOf(node: Node | undefined): string | undefined {
  return node?.status.addresses?.find(({ type }) => type === "InternalIP")?.address;
}

/** Runs the pods that are bound to its nodes, and reports on them: upstream's kubelet. */
export class NodeAgent {
  readonly #options: AgentOptions;
  readonly #queue: WorkQueue;
  readonly #recorder: EventRecorder;
  /** The state that is kept between syncs, by pod uid. Pods that need none have no entry. */
  readonly #syncStates = new Map<string, PodSyncState>();
  readonly #allocations = new Allocations(
    (key) => this.wake(key),
    (pod) => this.#options.refusalOf?.(pod),
  );
  readonly #blocked = new Set<string>();
  readonly #ownStatuses = new WeakSet<PodStatus>();

  constructor(options: AgentOptions) {
    const { client, environment } = options;
    this.#options = options;
    this.#queue = new WorkQueue("node agent", environment, (key, trigger) => this.#sync(key, trigger));
    this.#recorder = new EventRecorder(client, "kubelet", environment);
  }

  async start(): Promise<void> {
    const { informers, serves, creators } = this.#options;
    await informers.synced([pods, nodes, configMaps, secrets]);
    informers.of(pods).subscribe((change) => this.#onPodChange(change));
    informers.of(nodes).subscribe((change) => {
      const { previous, next } = change;
      this.#allocations.onNodeChange(change);
      if (!next || !serves(next) || (previous && serves(previous))) return;
      for (const pod of informers.lookup(pods, byNode, next.metadata.name))
        this.#queue.add(keyOf(pod.metadata), change);
    });
    const unblock = (change: Change<KubeObject>, namespace = change.object.metadata.namespace) => {
      for (const key of this.#blocked)
        if (!namespace || nameOfKey(key).namespace === namespace) this.#queue.add(key, change);
    };
    informers.of(configMaps).subscribe(unblock);
    informers.of(secrets).subscribe(unblock);
    creators?.subscribe(unblock);
    this.#queue.start();
  }

  /** Syncs a pod again. A runtime calls this when a container changes by itself. */
  wake(podKey: string): void {
    this.#queue.add(podKey);
  }

  #onPodChange(change: Change<Pod>): void {
    const { previous, next, object } = change;
    const { runtime, environment } = this.#options;
    if (!object.spec.nodeName) return;
    this.#allocations.onPodChange(change);
    if (!next) {
      this.#syncStates.delete(object.metadata.uid);
      runtime.removePod(object).catch((error) => {
        if (!environment.signal.aborted) environment.reportError(`removing ${keyOf(object.metadata)}`, error);
      });
    }
    const isOwnWrite = next && next.status !== previous?.status && this.#ownStatuses.has(next.status);
    if (!isOwnWrite) this.#queue.add(keyOf(object.metadata), change);
  }

  async #sync(key: string, trigger: number | undefined): Promise<ReconcileResult> {
    const { informers, runtime, serves } = this.#options;
    this.#blocked.delete(key);
    let pod = informers.get(pods, nameOfKey(key));
    const node = pod && informers.get(nodes, { name: pod.spec.nodeName ?? "" });
    if (!pod || !node || !serves(node)) return {};
    try {
      let wakeAtMs: number | undefined;
      if (!isPodFinished(pod)) ({ pod, wakeAtMs } = await this.#advance(pod, node, trigger));
      if (!isPodFinished(pod)) return { wakeAtMs };
      if (runtime.releasePod) await runtime.releasePod(pod);
      const { uid, deletionGracePeriodSeconds } = pod.metadata;
      // A pod with no grace period left needs no second deletion, since only finalizers hold it.
      if (isDeleting(pod) && deletionGracePeriodSeconds) {
        const client = this.#clientFor(pod, "the pod is being deleted, and none of its containers is running", trigger);
        await client.delete(pods, pod.metadata, { gracePeriodSeconds: 0, preconditions: { uid } });
      }
      return {};
    } catch (error) {
      if (hasReason(error, "Conflict", "NotFound")) return { retry: "stale" };
      throw error;
    }
  }

  #clientFor({ metadata: { namespace, name } }: Pod, reason: string, trigger: number | undefined): Client {
    return this.#options.client.because({ reason, subject: { resource: pods, namespace, name }, trigger });
  }

  async #advance(observed: Pod, node: Node, trigger: number | undefined): Promise<Progress> {
    const { environment, rules } = this.#options;
    const nowMs = environment.clock.now();
    const allocation = this.#allocations.allocate(observed, node, environment, rules);
    if (allocation.type === "admitted") return this.#run(observed, node, allocation, trigger);
    if (allocation.type === "undecided") return { pod: observed, wakeAtMs: allocation.untilMs };
    const { refusal } = allocation;
    const client = this.#clientFor(observed, `the node rejects the pod: ${refusal.message}`, trigger);
    const pod = await this.#writeStatus(client, observed, rejectedStatusOf(observed, refusal, nowMs));
    this.#recorder.record({ about: observed, type: "Warning", ...refusal, host: node.metadata.name });
    return { pod };
  }

  async #writeStatus(client: Client, observed: Pod, status: PodStatus): Promise<Pod> {
    const informer = this.#options.informers.of(pods);
    this.#ownStatuses.add(status);
    const pod = await client.update(pods, { ...observed, status }, { subresource: "status" });
    await informer.until(() => informer.revision >= revisionOf(pod));
    return pod;
  }

  async #run(
    observed: Pod,
    node: Node,
    { spec, resizeRefusal }: Admitted,
    trigger: number | undefined,
  ): Promise<Progress> {
    const { informers: view, environment, runtime, rules, creators, fetchReferences, evictionOf } = this.#options;
    const { uid } = observed.metadata;
    const isKnown = () => view.get(pods, observed.metadata)?.metadata.uid === uid;
    if (fetchReferences && !isDeleting(observed)) {
      await fetchReferences(observed);
      // A pod that was deleted meanwhile has been removed, and a sync would start it again.
      if (!isKnown()) return { pod: observed };
    }
    const nowMs = environment.clock.now();
    const eviction = evictionOf?.(observed);
    const granted = spec === observed.spec ? observed : { ...observed, spec };
    const syncState = { ...this.#syncStates.get(uid) };
    const sync = new PodSync({ runtime, rules, view, creators, eviction }, granted, syncState, nowMs);
    // The pod counts as blocked from the start, or an object that arrives during the sync would not wake it.
    const key = keyOf(observed.metadata);
    this.#blocked.add(key);
    const pass = runtime.exclusively?.(observed, () => sync.run()) ?? sync.run();
    const report = { ...(await pass), resizeRefusal, hostIp: internalIpOf(node) };
    if (!sync.isBlocked) this.#blocked.delete(key);
    const marked = eviction?.isDisruption
      ? { ...granted, status: disruptedStatus(granted, "TerminationByKubelet", eviction.message, nowMs) }
      : granted;
    const schema = environment.release.schemas.struct("PodStatus");
    const status = canonicalize<PodStatus>(podStatusOf(marked, report), schema, {
      previous: observed.status,
      defaulting: environment,
    });

    const keep = () => {
      if (isKnown() && Object.keys(syncState).length > 0) this.#syncStates.set(uid, syncState);
      for (const event of sync.events) this.#recorder.record({ ...event, host: node.metadata.name });
    };
    if (runtime.hasEffects) keep();
    let pod = observed;
    if (status !== observed.status) {
      if (status.phase === "Succeeded" && !isDeleting(observed)) await creators?.noteSuccess(observed);
      const client = this.#clientFor(observed, podStatusReason(observed, status), trigger);
      pod = await this.#writeStatus(client, observed, status);
    }
    // A simulated sync is kept only once its status is stored, since one that lost a race is made again from the start.
    if (!runtime.hasEffects) keep();
    return { pod, wakeAtMs: sync.wakeAtMs };
  }
}
