// Stands in for kube-apiserver. Its first argument holds the choices of `wherry envtest`, and the rest are upstream's flags.
import { join } from "node:path";
import { serveProvisioned } from "../cluster/provisioned-server.ts";
import { UserError } from "../model/meta/errors.ts";
import { RecordStream } from "../model/telemetry/records.ts";
import type { ReportError } from "../model/telemetry/report-error.ts";
import { LocalStore } from "../store/local-store.ts";
import { describeFailure } from "../wire/terminal-text.ts";
import { apiServerFlags } from "./apiserver-flags.ts";
import { identityFromFlags } from "./apiserver-identity.ts";
import { settingsFromFlags } from "./apiserver-settings.ts";
import { leaseFolder } from "./data-folder-lease.ts";
import { parseFlags } from "./flags.ts";
import { LineJournal } from "./journal.ts";
import { runStandIn, tellUser } from "./stand-in.ts";

const PROGRAM = "kube-apiserver";
const reportError: ReportError = (context, error) => tellUser(PROGRAM, `${context}: ${describeFailure(error)}`);

runStandIn(PROGRAM, async ([extras = "{}", ...args]) => {
  const flags = parseFlags(apiServerFlags, args);
  const settings = settingsFromFlags(flags, JSON.parse(extras));
  const identity = identityFromFlags(flags);
  const {
    "audit-log-path": auditLog,
    "audit-policy-file": auditPolicy,
    "etcd-servers": [etcd],
  } = flags;
  const records = new RecordStream();
  // Without a policy upstream logs nothing. Without a log it still refuses a faulty policy.
  if (auditLog && auditPolicy)
    await (await import("../audit/log-file.ts")).openAuditLog(auditLog, auditPolicy, records, reportError);
  else if (auditPolicy) await (await import("../audit/policy-file.ts")).readAuditPolicy(auditPolicy);

  const { folder, lost } = await leaseFolder(etcd);
  const store = new LocalStore(new LineJournal(join(folder, "wherry.jsonl")));
  const address = { host: flags["bind-address"], port: flags["secure-port"] };
  await serveProvisioned({ settings, identity, store, records, address, reportError });
  process.on("uncaughtException", (error) => reportError("unexpected fault", error));
  await lost;
  throw new UserError("etcd has stopped, so the API server stops too");
});
