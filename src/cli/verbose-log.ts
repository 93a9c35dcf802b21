// What `-v` and `-vv` print. No line has a body, a header or a query, so none can hold a Secret's value or a token.

import { events, leases } from "../model/generated/resources.ts";
import { shortUsername } from "../model/kinds/accounts.ts";
import { keyOf } from "../model/meta/object.ts";
import { resourceIdOf } from "../model/meta/resource.ts";
import type { RecordStream, StageRecord, WriteRecord } from "../model/telemetry/records.ts";
import type { RequestRecord, RequestTarget } from "../model/telemetry/request-record.ts";
import { mayQuoteSecret } from "../model/telemetry/request-record.ts";
import { actionOf, describeAuthor, isInternalWrite } from "../why/wording.ts";
import { printableLine } from "../wire/terminal-text.ts";
import { qualifiedKindOf } from "../workloads/group-kind.ts";

/** Events and Leases change all the time and cause nothing, so their writes show only as requests, with `-vv`. */
const routineResources = [events.id, leases.id];

function print(atMs: number, line: string): void {
  process.stderr.write(`${new Date(atMs).toISOString().slice(11, 23)} ${printableLine(line)}\n`);
}

function describeTarget(target: RequestTarget): string {
  if ("path" in target) return `${target.verb} ${target.path}`;
  const { verb, subresource, namespace, name } = target;
  const resource = `${resourceIdOf(target)}${subresource ? `/${subresource}` : ""}`;
  if (name) return `${verb} ${resource} ${keyOf({ namespace, name })}`;
  return `${verb} ${resource}${namespace ? ` in ${namespace}` : ""}`;
}

function logWrite(write: WriteRecord): void {
  const { resource, object, author } = write;
  if (routineResources.includes(resource) || isInternalWrite(write) || author.user.username === "system:apiserver")
    return;
  const reason = author.record?.cause?.reason;
  const action = `${describeAuthor(author)} ${actionOf(write)} ${qualifiedKindOf(object).toLowerCase()} ${keyOf(object.metadata)}`;
  print(write.atMs, reason ? `${action}: ${reason}` : action);
}

function logRefusal({ target, cause, user, error }: RequestRecord, atMs: number): void {
  // A controller that has lost a race decides again at once, and that decision is logged.
  if (!cause || !user || !error || ["Conflict", "NotFound", "AlreadyExists"].includes(error.reason)) return;
  const message = mayQuoteSecret(target, error) ? error.reason : error.message;
  print(atMs, `${shortUsername(user.username)} could not ${describeTarget(target)}: ${message}`);
}

function logRequest({ stage, request }: StageRecord, atMs: number): void {
  const { id, target, user, impersonatedUser, code, receivedAt } = request;
  const sender = `${user?.username ?? "(unauthenticated)"}${impersonatedUser ? ` as ${impersonatedUser.username}` : ""}`;
  const time = stage === "ResponseStarted" ? "started" : `${(performance.now() - receivedAt).toFixed(1)} ms`;
  print(atMs, `request ${id} ${sender}: ${describeTarget(target)}: ${code}, ${time}`);
}

/** Level 1 logs writes with their reasons, and level 2 also each request. Lines are stamped with cluster time. */
export function logRecords(records: RecordStream, level: number): void {
  records.subscribe((record) => {
    if (record.type === "write") return logWrite(record);
    if (record.stage === "RequestReceived") return;
    if (level > 1) logRequest(record, record.atMs);
    if (record.stage === "ResponseComplete") logRefusal(record.request, record.atMs);
  });
}
