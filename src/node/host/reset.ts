import type { Clock } from "../../model/interfaces/clock.ts";
import { messageOf, UserError } from "../../model/meta/errors.ts";
import { configuredNodeFolder, removeBridge } from "../network/bridge.ts";
import { removalOf, runNft } from "../network/nftables.ts";
import { routePeers } from "../network/peers.ts";
import { POLICY_TABLE } from "../network/policy-rules.ts";
import { SERVICE_TABLE } from "../network/rules.ts";
import { Cri } from "../runtimes/cri/client.ts";
import { nodeFoldersOn, podsOnNode, removePod } from "../runtimes/cri/removal.ts";
import type { HostOptions } from "./checks.ts";
import { lockHost } from "./lock.ts";

/** Removes the pods of every data folder, since they share the bridge that it removes. Returns their number. */
export async function resetHost({ criSocket, cniConfDir }: HostOptions, clock: Clock): Promise<number> {
  await lockHost();
  const cri = new Cri(criSocket, clock);
  try {
    let count = 0;
    const folders = await nodeFoldersOn(cri);
    // A pod can have mounts before it has a sandbox.
    const configured = configuredNodeFolder(cniConfDir);
    if (configured) folders.add(configured);
    for (const folder of folders) {
      const uids = [...(await podsOnNode(cri, folder))];
      await Promise.all(uids.map((uid) => removePod(cri, folder, uid)));
      count += uids.length;
    }
    await runNft(removalOf(SERVICE_TABLE) + removalOf(POLICY_TABLE));
    await routePeers(new Map());
    await removeBridge(cniConfDir);
    return count;
  } catch (cause) {
    throw new UserError(`cannot reset this host: ${messageOf(cause)}`, { cause });
  } finally {
    cri.close();
  }
}
