import { httpClient } from "../../client/http-client.ts";
import { createJoinToken } from "../../join/tokens.ts";
import { caHashOf } from "../../join/trust.ts";
import { UserError } from "../../model/meta/errors.ts";
import { parseDurationMs } from "../../model/values/time.ts";
import { printable, shellQuoted } from "../../wire/terminal-text.ts";
import { type RunningClusterFlags, withRunningCluster } from "../running-cluster.ts";

const TTL_MS_MIN = 1_000;
const TTL_MS_MAX = 365 * 86_400_000;

export async function createToken(flags: RunningClusterFlags & { readonly ttl: string }): Promise<void> {
  const ttlMs = parseDurationMs(flags.ttl) ?? 0;
  if (ttlMs < TTL_MS_MIN || ttlMs > TTL_MS_MAX)
    throw new UserError("--ttl takes a duration from 1s to a year, such as 30m or 24h");
  await withRunningCluster(flags, async (transport, { server, caBundle }) => {
    if (!caBundle) throw new UserError("the kubeconfig has no CA to take the hash of");
    const { token, expiration } = await createJoinToken(httpClient(transport, "wherry"), ttlMs);
    process.stdout.write(
      printable(`wherry join ${shellQuoted(server)} --token ${token} --ca-hash ${caHashOf(caBundle)}\n`),
    );
    const isLocal = /^(127\.|localhost$)/.test(new URL(server).hostname);
    const reach = isLocal ? " Other machines can join only a server that has --listen." : "";
    process.stderr.write(
      `The token expires at ${expiration}. Add --runtime cri for a node that runs real containers.${reach}\n`,
    );
  });
}
