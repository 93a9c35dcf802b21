import type { NetworkRanges } from "../../model/settings/network-ranges.ts";
import { checkHost } from "../../node/host/checks.ts";
import { describeCheck, requireChecks } from "../../node/host/host-check.ts";
import { realClock } from "../../time/real-clock.ts";
import { printable } from "../../wire/terminal-text.ts";
import { type HostFlags, type RangeFlags, rangesOf } from "../host-flags.ts";

/** Without `ranges`, the host's routes are not checked. */
export async function requireContainerHost(flags: HostFlags, ranges?: NetworkRanges): Promise<void> {
  requireChecks(await checkHost(flags, ranges, realClock));
}

export async function doctor(flags: HostFlags & RangeFlags): Promise<void> {
  const findings = await checkHost(flags, rangesOf(flags), realClock);
  process.stdout.write(printable(`${findings.map(describeCheck).join("\n")}\n`));
  if (findings.some(({ remedy }) => remedy)) process.exitCode = 1;
}
