import { chmodSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import type { View } from "../../informers/view.ts";
import { serviceAccounts } from "../../model/generated/resources.ts";
import type {
  Container,
  Pod,
  ServiceAccountTokenProjection,
  Volume,
  VolumeMount,
} from "../../model/generated/types.ts";
import type { Client } from "../../model/interfaces/client.ts";
import type { Clock } from "../../model/interfaces/clock.ts";
import { usedVolumesOf } from "../../model/kinds/pods.ts";
import { messageOf } from "../../model/meta/errors.ts";
import { unitsOf } from "../../model/values/quantity.ts";
import { timeOf } from "../../model/values/time.ts";
import { expand } from "../variables.ts";
import { writeAtomically } from "./atomic-folder.ts";
import { applyFsGroup, prepareClaim, prepareHostPath } from "./host-paths.ts";
import { bindSubPath, mountMemory, removeFolder } from "./mounts.ts";
import { isProjected, project } from "./projection.ts";

export interface HostMount {
  readonly containerPath: string;
  readonly hostPath: string;
  readonly readonly?: boolean | undefined;
  readonly propagation?: VolumeMount["mountPropagation"];
}

const TOKEN_AGE_MAX_MS = 86_400_000;

/** The volumes of one pod, in the pod's folder. Each step can be repeated, by this process or the next. */
export class PodVolumes {
  readonly #folder: string;
  readonly #services: { client: Client; view: View; clock: Clock };
  readonly #paths = new Map<string, string>();
  readonly #tokens = new Map<string, { token: string; renewAtMs: number }>();

  constructor(folder: string, services: { client: Client; view: View; clock: Clock }) {
    this.#folder = folder;
    this.#services = services;
  }

  /** Makes what is missing, and brings projected files up to date. Gives a message for each volume that failed. */
  async sync(pod: Pod): Promise<string[]> {
    const sources = { view: this.#services.view, tokenFor: this.#tokenFor.bind(this) };
    const faults: string[] = [];
    for (const volume of usedVolumesOf(pod.spec)) {
      try {
        const path = this.#paths.get(volume.name) ?? (await this.#prepare(pod, volume));
        if (isProjected(volume)) writeAtomically(path, await project(sources, pod, volume));
        this.#paths.set(volume.name, path);
      } catch (error) {
        faults.push(`MountVolume.SetUp failed for volume "${volume.name}" : ${messageOf(error)}`);
      }
    }
    return faults;
  }

  async mountsOf(pod: Pod, container: Container, variables: ReadonlyMap<string, string>): Promise<HostMount[]> {
    const mounts: HostMount[] = [];
    for (const [index, mount] of (container.volumeMounts ?? []).entries()) {
      const volume = pod.spec.volumes?.find(({ name }) => name === mount.name);
      let hostPath = this.#paths.get(mount.name);
      if (!volume || !hostPath) throw new Error(`volume "${mount.name}" is not ready`);
      const subPath = mount.subPathExpr ? expand(mount.subPathExpr, variables) : mount.subPath;
      if (subPath) {
        const target = join(this.#folder, "sub-paths", container.name, String(index));
        await bindSubPath(hostPath, subPath, target);
        hostPath = target;
      }
      const readonly = mount.readOnly || isProjected(volume) || volume.persistentVolumeClaim?.readOnly;
      mounts.push({
        containerPath: join("/", mount.mountPath),
        hostPath,
        readonly,
        propagation: mount.mountPropagation,
      });
    }
    return mounts;
  }

  /** Removes what the pod has in its own folder. Claims and the host's paths keep their files. */
  async remove(): Promise<void> {
    for (const name of ["sub-paths", "volumes"]) await removeFolder(join(this.#folder, name));
    this.#paths.clear();
  }

  async #prepare({ metadata, spec, status }: Pod, volume: Volume): Promise<string> {
    const { name, hostPath, emptyDir, persistentVolumeClaim: claim, ephemeral } = volume;
    if (hostPath) return prepareHostPath(hostPath);
    const { fsGroup, fsGroupChangePolicy } = spec.securityContext ?? {};
    if (claim || ephemeral) {
      const claimName = { namespace: metadata.namespace, name: claim?.claimName ?? `${metadata.name}-${name}` };
      const { path, supportsFsGroup } = prepareClaim(this.#services.view, claimName);
      // The files of an adopted pod are in use, and were given to the group when it began.
      const isInUse = status.podIP !== undefined;
      if (fsGroup !== undefined && supportsFsGroup && !claim?.readOnly && !isInUse) {
        await applyFsGroup(path, Number(fsGroup), { skipsIfRootMatches: fsGroupChangePolicy === "OnRootMismatch" });
      }
      return path;
    }
    const path = join(this.#folder, "volumes", name);
    if (mkdirSync(path, { recursive: true })) chmodSync(path, 0o777);
    // These volumes are kept in memory, so that Secrets and tokens never reach the disk.
    if (volume.secret || volume.projected || emptyDir?.medium === "Memory")
      await mountMemory(path, unitsOf(emptyDir?.sizeLimit));
    if (emptyDir && fsGroup !== undefined) await applyFsGroup(path, Number(fsGroup), { skipsIfRootMatches: true });
    return path;
  }

  async #tokenFor({ metadata, spec }: Pod, { audience, expirationSeconds }: ServiceAccountTokenProjection) {
    const { client, clock } = this.#services;
    const key = `${expirationSeconds} ${audience}`;
    const known = this.#tokens.get(key);
    if (known && clock.now() < known.renewAtMs) return known.token;
    const boundObjectRef = { apiVersion: "v1", kind: "Pod", name: metadata.name, uid: metadata.uid };
    const { status } = await client.subresource<{ status: { token: string; expirationTimestamp: string } }>(
      "create",
      serviceAccounts,
      { namespace: metadata.namespace, name: spec.serviceAccountName ?? "default", subresource: "token" },
      {
        apiVersion: "authentication.k8s.io/v1",
        kind: "TokenRequest",
        spec: { audiences: audience ? [audience] : [], expirationSeconds, boundObjectRef },
      },
    );
    const lifeMs = timeOf(status.expirationTimestamp) - clock.now();
    this.#tokens.set(key, { token: status.token, renewAtMs: clock.now() + Math.min(0.8 * lifeMs, TOKEN_AGE_MAX_MS) });
    return status.token;
  }
}
