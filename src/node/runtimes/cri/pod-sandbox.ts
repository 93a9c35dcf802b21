import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { runtimeClasses } from "../../../model/generated/resources.ts";
import type { Pod } from "../../../model/generated/types.ts";
import { backoffMs } from "../../../model/interfaces/clock.ts";
import { messageOf } from "../../../model/meta/errors.ts";
import { keyOf } from "../../../model/meta/object.ts";
import type { Sandbox } from "../../runtime.ts";
import type { PodVolumes } from "../../volumes/pod-volumes.ts";
import { ignoreMissing } from "./client.ts";
import { podFolderOf, sandboxConfigOf } from "./configs.ts";
import type { CriContext } from "./context.ts";
import { ownedBy } from "./labels.ts";
import { refuseAny, unsupportedInPod } from "./unsupported.ts";

const RETRY_FIRST_MS = 250;
const RETRY_MAX_MS = 30_000;

/** A pod's namespaces and address. It is made in the background, so that the pod is reported on meanwhile. */
export class PodSandbox {
  /** The sandbox that the last inspection found ready, if any. */
  ready: { readonly id: string; readonly ip: string; readonly attempt: number } | undefined;
  readonly #context: CriContext;
  readonly #uid: string;
  #making: Promise<void> | undefined;
  /** Whether a sandbox was created after the last inspection began, so that the inspection may have missed it. */
  #isNew = false;
  #failures = 0;
  #retryAtMs = 0;

  constructor(context: CriContext, uid: string) {
    this.#context = context;
    this.#uid = uid;
  }

  /** Resolves when no sandbox is being made. */
  get settled(): Promise<void> | undefined {
    return this.#making;
  }

  async inspect(pod: Pod): Promise<void> {
    const { cri, host } = this.#context;
    this.#isNew = false;
    const found = (await this.#list()).find(({ state }) => state === "SANDBOX_READY");
    if (found?.id === this.ready?.id) return;
    this.ready = undefined;
    if (!found) return;
    const { status } = await cri.call("PodSandboxStatus", { podSandboxId: found.id });
    const ip = pod.spec.hostNetwork ? host.ip : status?.network?.ip;
    if (ip) this.ready = { id: found.id, ip, attempt: found.metadata?.attempt ?? 0 };
  }

  start(pod: Pod, volumes: PodVolumes): Sandbox {
    const { clock, recordEvent, wake } = this.#context;
    if (this.#isNew) return {};
    if (clock.now() < this.#retryAtMs) return { changesAtMs: this.#retryAtMs };
    this.#making ??= this.#make(pod, volumes)
      .catch((error) => [["FailedCreatePodSandBox", `Failed to create pod sandbox: ${messageOf(error)}`]] as const)
      .then((faults) => {
        for (const [reason, message] of faults) recordEvent({ about: pod, type: "Warning", reason, message });
        this.#failures = faults.length > 0 ? this.#failures + 1 : 0;
        this.#retryAtMs = clock.now() + backoffMs(this.#failures, RETRY_FIRST_MS, RETRY_MAX_MS);
        this.#isNew = faults.length === 0;
        this.#making = undefined;
        wake(keyOf(pod.metadata));
      });
    return {};
  }

  /** Kills what still runs, and frees the address. */
  async stop(): Promise<void> {
    await this.#making;
    await this.#stopAll(await this.#list());
    this.ready = undefined;
  }

  async #stopAll(sandboxes: readonly { id: string }[]): Promise<void> {
    for (const { id } of sandboxes)
      await this.#context.cri.call("StopPodSandbox", { podSandboxId: id }).catch(ignoreMissing);
  }

  async #list() {
    const { cri, host } = this.#context;
    return (await cri.call("ListPodSandbox", ownedBy(host.folder, this.#uid))).items;
  }

  async #make(pod: Pod, volumes: PodVolumes): Promise<(readonly [reason: string, message: string])[]> {
    const { cri, host, client } = this.#context;
    refuseAny(unsupportedInPod(pod));
    mkdirSync(join(podFolderOf(host.folder, this.#uid), "logs"), { recursive: true });
    const faults = await volumes.sync(pod);
    if (faults.length > 0) return faults.map((fault) => ["FailedMount", fault]);
    const earlier = await this.#list();
    await this.#stopAll(earlier);
    const attempt = Math.max(-1, ...earlier.map(({ metadata }) => metadata?.attempt ?? 0)) + 1;
    const { runtimeClassName: name } = pod.spec;
    const runtimeHandler = name && (await client.get(runtimeClasses, { name })).handler;
    await cri.call("RunPodSandbox", { config: sandboxConfigOf(host, pod, attempt), runtimeHandler });
    return [];
  }
}
