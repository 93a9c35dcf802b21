import { UserError } from "../../model/meta/errors.ts";
import { checkHost, type HostCheck } from "../../node/host/checks.ts";
import { realClock } from "../../time/real-clock.ts";
import { printable } from "../../wire/terminal-text.ts";
import type { HostFlags } from "../host-flags.ts";

function describe({ subject, detail, remedy }: HostCheck): string {
  return remedy ? `FAIL  ${subject}: ${detail}\n      To mend it: ${remedy}` : `ok    ${subject}: ${detail}`;
}

export async function requireContainerHost(flags: HostFlags): Promise<void> {
  const faults = (await checkHost(flags, realClock)).filter(({ remedy }) => remedy);
  if (faults.length > 0)
    throw new UserError(`this host cannot run real containers yet:\n${faults.map(describe).join("\n")}`);
}

export async function doctor(flags: HostFlags): Promise<void> {
  const findings = await checkHost(flags, realClock);
  process.stdout.write(printable(`${findings.map(describe).join("\n")}\n`));
  if (findings.some(({ remedy }) => remedy)) process.exitCode = 1;
}
