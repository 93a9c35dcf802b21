import { chmodSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Container, EphemeralContainer, Pod } from "../../../model/generated/types.ts";
import { containerStatusesOf } from "../../../model/kinds/pods.ts";
import { messageOf } from "../../../model/meta/errors.ts";
import { isDeleting, keyOf } from "../../../model/meta/object.ts";
import { formatDuration } from "../../../model/values/time.ts";
import { GrpcError } from "../../../wire/grpc.ts";
import { hostsFileOf } from "../../dns/pod-names.ts";
import { fieldPathOf, graceMsOf, type Member, membersOf } from "../../lifecycle.ts";
import { Supervisor } from "../../probes/supervisor.ts";
import { type ContainerRuns, type PodState, type Run, StartError } from "../../runtime.ts";
import { variablesOf } from "../../variables.ts";
import { type HostMount, PodVolumes } from "../../volumes/pod-volumes.ts";
import { CALL_TIMEOUT_MS, ignoreMissing } from "./client.ts";
import { containerConfigOf, podFolderOf, sandboxConfigOf } from "./configs.ts";
import type { CriContext } from "./context.ts";
import type { Container as ListedContainer } from "./generated/api.ts";
import { PodImages } from "./images.ts";
import { bareId, ownedBy } from "./labels.ts";
import { rotateLog } from "./logs.ts";
import { PodSandbox } from "./pod-sandbox.ts";
import { messagePathOf, runOf } from "./runs.ts";
import { refuseAny, unsupportedInContainer } from "./unsupported.ts";

const PROBE_OUTPUT_MAX = 10_240;

const rethrowAsStartError = (reason: string) => (error: unknown) => {
  throw new StartError(reason, messageOf(error));
};

/**
 * One pod on the container runtime. Its whole state is read back from the runtime and from the pod's folder, so a
 * restarted process can adopt it.
 */
export class RealPod {
  readonly sandbox: PodSandbox;
  readonly volumes: PodVolumes;
  readonly images: PodImages;
  readonly #context: CriContext;
  readonly #folder: string;
  readonly #onChange: () => void;
  /** The pod's containers that have been observed, by container id. */
  readonly #known = new Map<string, { run: Run; logPath: string; supervisor?: Supervisor | undefined }>();

  constructor(context: CriContext, { metadata }: Pod) {
    const key = keyOf(metadata);
    this.#context = context;
    this.#folder = podFolderOf(context.host.folder, metadata.uid);
    this.#onChange = () => context.wake(key);
    this.sandbox = new PodSandbox(context, metadata.uid);
    this.volumes = new PodVolumes(this.#folder, context);
    this.images = new PodImages(context.cri, context.view, this.#onChange);
  }

  async inspect(pod: Pod): Promise<PodState> {
    const { cri, host, recordEvent } = this.#context;
    await this.sandbox.inspect(pod);
    const faults = this.sandbox.ready && !isDeleting(pod) ? await this.volumes.sync(pod) : [];
    for (const message of faults) recordEvent({ about: pod, type: "Warning", reason: "FailedMount", message });
    const { containers: listed } = await cri.call("ListContainers", ownedBy(host.folder, pod.metadata.uid));
    const containers = new Map<string, ContainerRuns>();
    for (const member of membersOf(pod.spec)) {
      const { name } = member.container;
      const all = listed.filter(({ metadata }) => metadata?.name === name).sort((a, b) => b.createdAt - a.createdAt);
      // A container that was created but never started was left by a process that ended between the two calls.
      const kept = all.filter(({ state }) => state !== "CONTAINER_CREATED").slice(0, 2);
      for (const each of all) if (!kept.includes(each)) await this.#discard(each);
      const [latest, before] = await Promise.all(
        kept.map(async ({ id, state, podSandboxId }) => ({
          ...(await this.#observe(pod, member, id, state)),
          isStale: podSandboxId !== (this.sandbox.ready?.id ?? podSandboxId),
        })),
      );
      if (latest) containers.set(name, { latest, before });
    }
    const ip = this.sandbox.ready?.ip ?? (isDeleting(pod) ? pod.status.podIP : undefined);
    return { sandbox: ip ? { ip } : undefined, containers };
  }

  async startContainer(pod: Pod, container: Container, attempt: number): Promise<Run> {
    const { cri, host, policies } = this.#context;
    const member = membersOf(pod.spec).find((each) => each.container === container);
    const { ready } = this.sandbox;
    if (!ready || !member) throw new StartError("CreateContainerError", "the pod has no sandbox");
    await policies.protect(pod, ready.ip).catch(rethrowAsStartError("CreateContainerError"));
    const addressed = { ...pod, status: { ...pod.status, podIP: ready.ip, hostIP: host.ip } };
    const config = await this.#configure(addressed, container, attempt).catch(
      rethrowAsStartError("CreateContainerConfigError"),
    );
    const request = { podSandboxId: ready.id, config, sandboxConfig: sandboxConfigOf(host, pod, ready.attempt) };
    const { containerId } = await cri
      .call("CreateContainer", request)
      .catch(rethrowAsStartError("CreateContainerError"));
    await cri.call("StartContainer", { containerId }).catch(rethrowAsStartError("RunContainerError"));
    return this.#observe(pod, member, containerId);
  }

  stopContainer(run: Run, deadlineMs: number): void {
    this.#known.get(bareId(run.id))?.supervisor?.stop(deadlineMs);
  }

  /** Frees the address and the volumes of a pod that has finished. Its logs stay. */
  async release(): Promise<void> {
    await this.sandbox.stop();
    await this.volumes.remove();
  }

  async rotateLogs(): Promise<void> {
    for (const [id, { run, logPath }] of this.#known) if (!run.exit) await rotateLog(this.#context.cri, id, logPath);
  }

  /** Stops the probes, and leaves the containers running. */
  abandon(): void {
    for (const { supervisor } of this.#known.values()) supervisor?.end();
  }

  async #configure(pod: Pod, container: Container, attempt: number) {
    const { cri, host, view } = this.#context;
    refuseAny(unsupportedInContainer(container));
    const { image } = await cri.call("ImageStatus", { image: { image: container.image } });
    if (!image) throw new Error(`image "${container.image}" is no longer present`);
    const variables = variablesOf(view, pod, container);
    const mounts = await this.volumes.mountsOf(pod, container, variables);
    const isFree = ({ containerPath }: HostMount) => !mounts.some((each) => each.containerPath === containerPath);
    mounts.push(...this.#writeManagedFiles(pod, container, attempt).filter(isFree));
    const { targetContainerName } = container as EphemeralContainer;
    const target = containerStatusesOf(pod).find(({ name }) => name === targetContainerName)?.containerID;
    if (targetContainerName && !target) throw new Error(`target container ${targetContainerName} is not running`);
    return containerConfigOf(host, pod, container, {
      attempt,
      image,
      variables,
      mounts,
      targetId: target && bareId(target),
    });
  }

  #writeManagedFiles(
    pod: Pod,
    { name, terminationMessagePath = "/dev/termination-log" }: Container,
    attempt: number,
  ): HostMount[] {
    const hosts = hostsFileOf(pod, () => readFileSync("/etc/hosts", "utf8"));
    const files = [
      ["/etc/hosts", join(this.#folder, `${name}.hosts`), hosts, 0o644],
      [terminationMessagePath, messagePathOf(this.#logPath(name, attempt)), "", 0o666],
    ] as const;
    return files.map(([containerPath, hostPath, text, mode]) => {
      writeFileSync(hostPath, text);
      chmodSync(hostPath, mode);
      return { containerPath, hostPath };
    });
  }

  #logPath(name: string, attempt: number): string {
    return join(this.#folder, "logs", `${name}.${attempt}.log`);
  }

  async #discard({ id, metadata }: ListedContainer): Promise<void> {
    await this.#context.cri.call("RemoveContainer", { containerId: id }).catch(ignoreMissing);
    const log = this.#logPath(metadata?.name ?? "", metadata?.attempt ?? 0);
    for (const path of [log, `${log}.1`, messagePathOf(log)]) rmSync(path, { force: true });
    this.#known.delete(id);
  }

  /**
   * Returns a container's run. The runtime is asked for the full status only if the container is new or has stopped.
   */
  async #observe(pod: Pod, member: Member, id: string, listedState?: ListedContainer["state"]): Promise<Run> {
    const { cri, host } = this.#context;
    let known = this.#known.get(id);
    if (!known || (!known.run.exit && listedState !== "CONTAINER_RUNNING")) {
      const { status } = await cri.call("ContainerStatus", { containerId: id });
      if (!status) throw new Error(`the runtime has no status for container ${id}`);
      // A container in an unknown state might still run, so it is stopped before a replacement can start.
      if (status.state === "CONTAINER_UNKNOWN") await cri.call("StopContainer", { containerId: id });
      const run = await runOf(status, member.container, host.runtimeName);
      const supervisor = known?.supervisor ?? (run.exit ? undefined : this.#supervise(pod, member, run, !!listedState));
      if (run.exit) supervisor?.end();
      known = { run, logPath: status.logPath, supervisor };
      this.#known.set(id, known);
    }
    if (!known.supervisor) return known.run;
    const { hasStarted, isReady, isStopping, hasFailed, isInPostStart } = known.supervisor;
    return { ...known.run, hasStarted, isReady, isStopping, hasFailed, isInPostStart };
  }

  #supervise(pod: Pod, member: Member, run: Run, isAdopted: boolean): Supervisor {
    const { cri, clock, release, recordEvent } = this.#context;
    const containerId = bareId(run.id);
    const reported = containerStatusesOf(pod).find(({ containerID }) => containerID === run.id);
    return new Supervisor(
      {
        clock,
        release,
        container: member.container,
        ip: this.sandbox.ready?.ip ?? this.#context.host.ip,
        startedAtMs: run.startedAtMs,
        graceMs: graceMsOf(pod),
        adopted: isAdopted ? (reported ?? { ready: false }) : undefined,
        exec: (command, timeoutMs) => this.#exec(containerId, command, timeoutMs),
        async terminate(graceMs) {
          const request = { containerId, timeout: Math.round(graceMs / 1000) };
          await cri.call("StopContainer", request, graceMs + CALL_TIMEOUT_MS).catch(ignoreMissing);
        },
        recordEvent: (type, reason, message) =>
          recordEvent({ about: pod, type, reason, message, fieldPath: fieldPathOf(member) }),
        onChange: this.#onChange,
      },
      this.#context,
    );
  }

  async #exec(containerId: string, cmd: readonly string[], timeoutMs: number): Promise<{ failure?: string }> {
    try {
      const request = { containerId, cmd, timeout: Math.ceil(timeoutMs / 1000) };
      const { exitCode, stdout, stderr } = await this.#context.cri.call(
        "ExecSync",
        request,
        timeoutMs + CALL_TIMEOUT_MS,
      );
      return exitCode === 0 ? {} : { failure: Buffer.concat([stdout, stderr]).toString("utf8", 0, PROBE_OUTPUT_MAX) };
    } catch (error) {
      if (!(error instanceof GrpcError && error.code === "DEADLINE_EXCEEDED")) throw error;
      return { failure: `command timed out: "${cmd.join(" ")}" timed out after ${formatDuration(timeoutMs)}` };
    }
  }
}
