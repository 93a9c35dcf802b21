import { UserError } from "../../model/meta/errors.ts";

export interface HostCheck {
  readonly subject: string;
  readonly detail: string;
  /** How to mend the problem. Absent if the check passed. */
  readonly remedy?: string;
}

export function describeCheck({ subject, detail, remedy }: HostCheck): string {
  return remedy ? `FAIL  ${subject}: ${detail}\n      To mend it: ${remedy}` : `ok    ${subject}: ${detail}`;
}

export function requireChecks(checks: readonly HostCheck[]): void {
  const faults = checks.filter(({ remedy }) => remedy);
  if (faults.length > 0)
    throw new UserError(`this host cannot run real containers yet:\n${faults.map(describeCheck).join("\n")}`);
}
