import { resolve } from "node:path";
import { joinCluster } from "../../cluster/joined-node.ts";
import { parseBootstrapToken } from "../../model/kinds/joining.ts";
import { UserError } from "../../model/meta/errors.ts";
import { dnsSubdomain, labelValue } from "../../model/values/names.ts";
import { printable } from "../../wire/terminal-text.ts";
import type { EvictionFlags, HostFlags, SysctlFlags } from "../host-flags.ts";
import { stopSignal } from "../stop-signal.ts";
import { defaultDataFolder } from "../store-flags.ts";
import { printError, reportError } from "../terminal.ts";

interface JoinFlags extends HostFlags, EvictionFlags, SysctlFlags {
  readonly runtime: "simulated" | "cri";
  readonly token?: string;
  readonly caHash?: string;
  readonly nodeName?: string;
  readonly dataDir?: string;
}

/** Returns the server's origin. No error quotes an argument, because it may be a misplaced token. */
function checkArguments(url: string, { token, caHash, nodeName }: JoinFlags): string {
  const full = url.includes("://") ? url : `https://${url}`;
  if (!/^https:\/\/[^/@]+\/?$/.test(full) || !URL.canParse(full) || parseBootstrapToken(url)) {
    throw new UserError("the server is a URL such as https://192.0.2.1:6443");
  }
  if (token !== undefined && !parseBootstrapToken(token)) {
    throw new UserError("--token takes 6 letters or digits, a dot and 16 more, as `wherry token create` prints it");
  }
  if (caHash !== undefined && !/^sha256:[0-9a-f]{64}$/.test(caHash)) {
    throw new UserError("--ca-hash takes sha256: and 64 hex digits, as `wherry token create` prints it");
  }
  const [problem] = nodeName === undefined ? [] : [...dnsSubdomain(nodeName), ...labelValue(nodeName)];
  if (problem) throw new UserError(`--node-name: ${problem}`);
  return new URL(full).origin;
}

export async function join(url: string, flags: JoinFlags): Promise<void> {
  const server = checkArguments(url, flags);
  if (flags.runtime === "cri") await (await import("./doctor.ts")).requireContainerHost(flags);
  const folder = resolve(flags.dataDir ?? defaultDataFolder());
  const print = (line: string) => process.stdout.write(printable(`${line}\n`));
  const onSwitch = (next: string | undefined) =>
    next
      ? print(`Connected to ${next}.`)
      : printError("no server answers; pods keep running, and this node keeps trying");
  const stopping = new AbortController();
  const stopped = stopSignal();
  try {
    const joining = joinCluster({
      ...flags,
      server,
      folder,
      signal: stopping.signal,
      reportError,
      onSwitch,
    });
    const name = await Promise.race([joining, stopped]);
    if (!name) return;
    print(`Joined as the ${flags.runtime === "cri" ? "real" : "simulated"} node ${name}. Ctrl-C stops it.`);
    if (flags.runtime === "cri")
      print("Its containers then keep running, until the next start adopts them or `wherry reset` removes them.");
    await stopped;
  } finally {
    stopping.abort();
  }
}
