// Objects carry the cluster's time, so a clock that was wound must be as far ahead after a restart or a restore.

import { configMaps } from "../model/generated/resources.ts";
import type { Client } from "../model/interfaces/client.ts";
import { ignoring } from "../model/meta/errors.ts";
import type { VirtualClock } from "../time/virtual-clock.ts";

const record = { namespace: "kube-system", name: "wherry-clock" };

export async function saveClockOffset(client: Client, aheadMs: number): Promise<void> {
  const body = { apiVersion: "v1", kind: "ConfigMap", metadata: record, data: { aheadMs: String(aheadMs) } };
  await client.patch(configMaps, record, { type: "apply", body }, { force: true });
}

export async function restoreClockOffset(client: Client, clock: VirtualClock): Promise<void> {
  if (clock.aheadMs === undefined) return;
  const saved = await client.get(configMaps, record).catch(ignoring("NotFound"));
  const behindMs = Number(saved?.data?.aheadMs) - clock.aheadMs;
  if (behindMs > 0) clock.skip(behindMs);
}
