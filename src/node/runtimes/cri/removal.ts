import { existsSync, readdirSync } from "node:fs";
import { removeFolder } from "../../volumes/mounts.ts";
import { type Cri, ignoreMissing } from "./client.ts";
import { podFolderOf } from "./configs.ts";
import { OWNER_LABEL, ownedBy, UID_LABEL } from "./labels.ts";

/** The grace period for the containers of a pod that was deleted by force, or while Wherry was not running. */
const GRACE_SECONDS = 2;

/** The folders of the Wherry nodes that have sandboxes on this runtime. */
export async function nodeFoldersOn(cri: Cri): Promise<Set<string>> {
  return new Set((await cri.call("ListPodSandbox", {})).items.flatMap(({ labels }) => labels[OWNER_LABEL] || []));
}

/** The uids of the pods of which the node has a sandbox or a folder. */
export async function podsOnNode(cri: Cri, nodeFolder: string): Promise<Set<string>> {
  const { items } = await cri.call("ListPodSandbox", ownedBy(nodeFolder));
  const folder = podFolderOf(nodeFolder, "");
  return new Set([
    ...items.flatMap(({ labels }) => labels[UID_LABEL] || []),
    ...(existsSync(folder) ? readdirSync(folder) : []),
  ]);
}

export async function removePod(cri: Cri, nodeFolder: string, uid: string): Promise<void> {
  const { containers } = await cri.call("ListContainers", ownedBy(nodeFolder, uid));
  await Promise.all(
    containers.map(({ id }) =>
      cri.call("StopContainer", { containerId: id, timeout: GRACE_SECONDS }).catch(ignoreMissing),
    ),
  );
  for (const { id } of (await cri.call("ListPodSandbox", ownedBy(nodeFolder, uid))).items) {
    await cri.call("StopPodSandbox", { podSandboxId: id }).catch(ignoreMissing);
    await cri.call("RemovePodSandbox", { podSandboxId: id }).catch(ignoreMissing);
  }
  await removeFolder(podFolderOf(nodeFolder, uid));
}
