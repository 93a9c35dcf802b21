import { ignoreMissing } from "./client.ts";
import type { CriContext } from "./context.ts";
import type { ContainerStats } from "./generated/api.ts";
import { ownedBy } from "./labels.ts";

const ATTEMPTS_MAX = 4;

/** containerd fails the whole list if a container is removed while it is being made, so it is then asked again. */
export async function listStats({ cri, host }: CriContext): Promise<readonly ContainerStats[]> {
  const list = () => cri.call("ListContainerStats", ownedBy(host.folder));
  for (let attempt = 1; attempt < ATTEMPTS_MAX; attempt++) {
    const answer = await list().catch(ignoreMissing);
    if (answer) return answer.stats;
  }
  return (await list()).stats;
}
