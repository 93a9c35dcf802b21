import { byNode } from "../../../informers/indexes.ts";
import { pods } from "../../../model/generated/resources.ts";
import type { Container, Pod } from "../../../model/generated/types.ts";
import { graceMsOf } from "../../lifecycle.ts";
import { repeat } from "../../repeat.ts";
import type { ImageState, PodState, Run, Runtime, Sandbox, StopRequest } from "../../runtime.ts";
import { resourcesOf } from "./configs.ts";
import type { CriContext } from "./context.ts";
import { bareId, ownedBy, podKeyOf } from "./labels.ts";
import { PodLocks } from "./pod-locks.ts";
import { RealPod } from "./real-pod.ts";
import { podsOnNode, removePod } from "./removal.ts";

/** CRI's own stream of events is missing from containerd 1.6, so changes are found by listing. */
const RELIST_MS = 500;
const HOUSEKEEPING_MS = 10_000;

/** Runs pods on containerd, or on anything else that speaks CRI. */
export class CriRuntime implements Runtime {
  readonly hasEffects = true;
  readonly #context: CriContext;
  /** The pods, keyed by pod uid. */
  readonly #pods = new Map<string, RealPod>();
  /** A sync, a deletion, an eviction and the housekeeping all change the same containers and files. */
  readonly #locks = new PodLocks();
  /** The pod's key for each `ID STATE` of the last listing. */
  #listed = new Map<string, string>();

  constructor(context: CriContext) {
    this.#context = context;
    context.signal.addEventListener("abort", () => {
      for (const pod of this.#pods.values()) pod.abandon();
    });
  }

  /**
   * Starts polling the runtime. Call it once the pods are listed, because it removes every other pod that the node has.
   */
  watch(nodeName: string): void {
    repeat(this.#context, "listing containers", RELIST_MS, () => this.#relist());
    repeat(this.#context, "cleaning up pods", HOUSEKEEPING_MS, () => this.#cleanUp(nodeName));
  }

  exclusively<T>({ metadata }: Pod, work: () => Promise<T>): Promise<T> {
    return this.#locks.hold(metadata.uid, work);
  }

  inspect(pod: Pod): Promise<PodState> {
    return this.#of(pod).inspect(pod);
  }

  async startSandbox(pod: Pod): Promise<Sandbox> {
    const { sandbox, volumes } = this.#of(pod);
    return sandbox.start(pod, volumes);
  }

  ensureImage(pod: Pod, container: Container): Promise<ImageState> {
    return this.#of(pod).images.ensure(pod, container);
  }

  startContainer(pod: Pod, container: Container, attempt: number): Promise<Run> {
    return this.#of(pod).startContainer(pod, container, attempt);
  }

  async stopContainer(pod: Pod, _container: Container, run: Run, request: StopRequest): Promise<Run> {
    const deadlineMs = request.deadlineMs + (request.isReplacement ? graceMsOf(pod) : 0);
    this.#of(pod).stopContainer(run, deadlineMs);
    return { ...run, isStopping: true };
  }

  async resizeContainer(pod: Pod, container: Container, run: Run): Promise<void> {
    const { cri, host } = this.#context;
    await cri.call("UpdateContainerResources", {
      containerId: bareId(run.id),
      linux: resourcesOf(host, pod, container),
    });
  }

  releasePod(pod: Pod): Promise<void> {
    return this.exclusively(pod, async () => {
      await this.#of(pod).release();
      this.#context.policies.release(pod.metadata.uid);
    });
  }

  removePod({ metadata: { uid } }: Pod): Promise<void> {
    return this.#pods.has(uid) || this.#locks.isHeld(uid) ? this.#remove(uid) : Promise.resolve();
  }

  sandboxOf({ metadata }: Pod): { id: string; ip: string } | undefined {
    return this.#pods.get(metadata.uid)?.sandbox.ready;
  }

  #of(pod: Pod): RealPod {
    const known = this.#pods.get(pod.metadata.uid) ?? new RealPod(this.#context, pod);
    this.#pods.set(pod.metadata.uid, known);
    return known;
  }

  #remove(uid: string): Promise<void> {
    const { cri, host, policies } = this.#context;
    return this.#locks.hold(uid, async () => {
      const pod = this.#pods.get(uid);
      pod?.abandon();
      await pod?.sandbox.settled;
      await removePod(cri, host.folder, uid);
      this.#pods.delete(uid);
      policies.release(uid);
    });
  }

  async #relist(): Promise<void> {
    const { cri, host, wake } = this.#context;
    const [{ items }, { containers }] = await Promise.all([
      cri.call("ListPodSandbox", ownedBy(host.folder)),
      cri.call("ListContainers", ownedBy(host.folder)),
    ]);
    const listed = new Map(
      [...items, ...containers].map(({ id, state, labels }) => [`${id} ${state}`, podKeyOf(labels)]),
    );
    for (const [state, key] of listed) if (!this.#listed.has(state)) wake(key);
    for (const [state, key] of this.#listed) if (!listed.has(state)) wake(key);
    this.#listed = listed;
  }

  async #cleanUp(nodeName: string): Promise<void> {
    const { cri, host, view } = this.#context;
    const present = new Set([...(await podsOnNode(cri, host.folder)), ...this.#pods.keys()]);
    for (const { metadata } of view.lookup(pods, byNode, nodeName)) present.delete(metadata.uid);
    const rotateLogs = (uid: string) => this.#locks.hold(uid, async () => this.#pods.get(uid)?.rotateLogs());
    await Promise.all([...[...this.#pods.keys()].map(rotateLogs), ...[...present].map((uid) => this.#remove(uid))]);
  }
}
