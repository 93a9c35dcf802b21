import { certificateSigningRequests } from "../../../model/generated/resources.ts";
import type {
  CertificateSigningRequestSpec,
  CertificateSigningRequest as Request,
  CertificateSigningRequestCondition as RequestCondition,
} from "../../../model/generated/types.ts";
import { findCondition } from "../../../model/meta/conditions.ts";
import { structSchema } from "../../../model/schema/schema.ts";
import { dnsLabel, dnsSubdomain, pathSegment } from "../../../model/values/names.ts";
import { formatAge, formatTime } from "../../../model/values/time.ts";
import { ageColumn, nameColumn, orNone } from "../../columns.ts";
import type { Context } from "../../context.ts";
import { defineKind, statusSubresource } from "../../kind.ts";
import { conditionStatuses } from "../../validation/conditions.ts";
import type { Report } from "../../validation/report.ts";
import { x509 } from "./x509.ts";

const decisions = ["Approved", "Denied"];
const finalTypes = [...decisions, "Failed"];

export function validateSignerName(name: string, at: Report): void {
  const [domain = "", path, surplus] = name.split("/");
  if (!name) return at.required();
  if (path === undefined || surplus !== undefined)
    return at.invalid(name, "must be of the form 'example.com/signer-name'");
  at.atMostBytes(domain, 253);
  const labels = domain.split(".");
  const malformed = labels.find((label) => dnsLabel(label).length > 0);
  if (malformed !== undefined) at.format(malformed, dnsLabel);
  if (labels.length < 2) at.invalid(domain, "should be a domain with at least two segments");
  for (const problem of dnsSubdomain(path)) at.invalid(path, problem);
}

function validateSpec(spec: CertificateSigningRequestSpec, at: Report): void {
  const problem = x509.loaded.signingRequestProblem(spec.request ?? "");
  if (problem) at.at("request").invalid(spec.request, problem);
  at.requiredFields(spec, "usages");
  const known = structSchema("CertificateSigningRequestSpec").fields.get("usages")?.enum ?? [];
  const usages = new Set<string>();
  at.at("usages").each(spec.usages, (usage, at) => {
    at.oneOf(usage, known);
    at.unique(usage, usages);
  });
  validateSignerName(spec.signerName, at.at("signerName"));
  if ((spec.expirationSeconds ?? 600) < 600)
    at.at("expirationSeconds").invalid(spec.expirationSeconds, "must be at least 600 (10 minutes)");
}

function validateCertificate(encoded: string, at: Report): void {
  const problem = x509.loaded.certificateChainProblem(encoded);
  if (problem) at.invalid("<certificate data>", problem);
}

function validateStatus({ status }: Request, root: Report, { status: before }: Request, { request }: Context): void {
  const list = root.at("status.conditions");
  const types = new Set<string>();
  list.each(status.conditions, (condition, at) => {
    at.requiredFields(condition, "type");
    at.at("status").requiredOneOf(condition.status, finalTypes.includes(condition.type) ? ["True"] : conditionStatuses);
    const isOpposed =
      decisions.includes(condition.type) && decisions.some((type) => type !== condition.type && types.has(type));
    if (isOpposed) at.at("type").invalid(condition.type, "Approved and Denied conditions are mutually exclusive");
    at.at("type").unique(condition.type, types);
  });
  const isNewCertificate = status.certificate !== before.certificate;
  if (status.certificate && isNewCertificate) validateCertificate(status.certificate, root.at("status.certificate"));
  for (const type of finalTypes) {
    if (findCondition(before.conditions, type) && !types.has(type))
      list.forbidden(`updates may not remove a condition of type "${type}"`);
  }
  for (const type of request.subresource === "approval" ? [] : decisions) {
    const [count = 0, countBefore = 0] = [status, before].map(
      ({ conditions = [] }) => conditions.filter((each) => each.type === type).length,
    );
    if (count > countBefore) list.forbidden(`only the approval subresource may add a condition of type "${type}"`);
  }
  if (before.certificate && isNewCertificate)
    root.at("status.certificate").forbidden("updates may not modify existing certificate content");
}

function withTimestamps(
  conditions: readonly RequestCondition[] = [],
  previous: Request,
  { clock }: Context,
): RequestCondition[] {
  const now = formatTime(clock.now());
  return conditions.map((condition) => {
    const before = findCondition(previous.status.conditions, condition.type);
    const since = before?.status === condition.status ? before.lastTransitionTime : undefined;
    return {
      ...condition,
      lastUpdateTime: condition.lastUpdateTime ?? now,
      lastTransitionTime: condition.lastTransitionTime ?? since ?? now,
    };
  });
}

/** Only the `approval` subresource may approve or deny, so a write to `status` keeps the stored decision. */
function prepareStatus(next: Request, previous: Request, context: Context): Request {
  const isOnly = ({ type }: RequestCondition) =>
    next.status.conditions?.filter((each) => each.type === type).length === 1;
  const kept = next.status.conditions?.map(
    (each) =>
      (decisions.includes(each.type) && isOnly(each) && findCondition(previous.status.conditions, each.type)) || each,
  );
  const conditions = withTimestamps(kept, previous, context);
  return { ...next, spec: previous.spec, status: { ...next.status, conditions } };
}

function conditionOf({ status: { conditions, certificate } }: Request): string {
  const decision = ["Denied", "Approved"].find((type) => findCondition(conditions, type)) ?? "Pending";
  return `${decision}${findCondition(conditions, "Failed") ? ",Failed" : ""}${certificate ? ",Issued" : ""}`;
}

export const signingRequestKind = defineKind<Request>({
  resource: certificateSigningRequests,
  nameFormat: pathSegment,
  load: x509.load,
  prepare(next, previous, { request: { user } }) {
    const { username, uid, groups, extra } = user;
    return { ...next, spec: previous?.spec ?? { ...next.spec, username, uid, groups, extra } };
  },
  validate({ spec }, at, previous) {
    if (!previous) validateSpec(spec, at.at("spec"));
  },
  subresources: {
    approval: statusSubresource<Request>({
      ignored: [["spec"], ["status", "certificate"]],
      prepare: (next, previous, context) => ({
        ...next,
        spec: previous.spec,
        status: { ...previous.status, conditions: withTimestamps(next.status.conditions, previous, context) },
      }),
      validate: validateStatus,
    }),
    status: statusSubresource<Request>({
      ignored: [["spec"], ["status", "conditions"]],
      prepare: prepareStatus,
      validate: validateStatus,
    }),
  },
  selectableFields: { "spec.signerName": ({ spec }) => spec.signerName },
  columns: [
    nameColumn,
    ageColumn,
    { name: "SignerName", cell: ({ spec }) => orNone(spec.signerName) },
    { name: "Requestor", cell: ({ spec }) => spec.username ?? "" },
    {
      name: "RequestedDuration",
      cell: ({ spec }) => (spec.expirationSeconds ? formatAge(spec.expirationSeconds * 1000) : "<none>"),
    },
    { name: "Condition", cell: conditionOf },
  ],
});
