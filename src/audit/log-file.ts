import { appendFileSync, closeSync, openSync } from "node:fs";
import { resolve } from "node:path";
import { messageOf, UserError } from "../model/meta/errors.ts";
import type { RecordStream } from "../model/telemetry/records.ts";
import type { ReportError } from "../model/telemetry/report-error.ts";
import { stringifyJson } from "../model/values/json.ts";
import { auditEventOf } from "./event.ts";
import { defaultAuditPolicy } from "./policy.ts";

function openForAppending(file: string): number {
  try {
    // A policy may ask for bodies, and so for the values of Secrets.
    return openSync(file, "a", 0o600);
  } catch (cause) {
    throw new UserError(`cannot write the audit log: ${messageOf(cause)}`, { cause });
  }
}

/** Appends a line of JSON for each event, before the request is answered. Gives a function that closes the log. */
export async function openAuditLog(
  file: string,
  policyFile: string | undefined,
  records: RecordStream,
  reportError: ReportError,
): Promise<() => void> {
  const policy =
    policyFile === undefined
      ? defaultAuditPolicy
      : await (await import("./policy-file.ts")).readAuditPolicy(policyFile);
  if (policyFile !== undefined && resolve(file) === resolve(policyFile))
    throw new UserError("the audit log and the audit policy must be different files");
  const descriptor = file === "-" ? undefined : openForAppending(file);
  let isFailing = false;
  const unsubscribe = records.subscribe((record) => {
    const event = record.type === "request" && auditEventOf(record, policy);
    if (!event) return;
    try {
      const line = `${stringifyJson(event)}\n`;
      if (descriptor === undefined) process.stdout.write(line);
      else appendFileSync(descriptor, line);
      isFailing = false;
    } catch (error) {
      // As upstream, the request is still served. A full disk is reported once, and not for every request.
      if (!isFailing) reportError("writing the audit log", error);
      isFailing = true;
    }
  });
  return () => {
    unsubscribe();
    if (descriptor !== undefined) closeSync(descriptor);
  };
}
