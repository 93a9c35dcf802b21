// A node's request for a certificate that identifies one of its pods.

import { podCertificateRequests } from "../../../model/generated/resources.ts";
import type { PodCertificateRequest, PodCertificateRequestSpec } from "../../../model/generated/types.ts";
import type { StringMap } from "../../../model/meta/object.ts";
import { deepEqual } from "../../../model/values/json.ts";
import { dnsSubdomain, qualifiedName } from "../../../model/values/names.ts";
import { timeOf } from "../../../model/values/time.ts";
import { labelsCell, nameColumn } from "../../columns.ts";
import { bareStatusSubresource, defineKind } from "../../kind.ts";
import { validateConditions } from "../../validation/conditions.ts";
import type { Report } from "../../validation/report.ts";
import { filling } from "../defaults.ts";
import { validateSignerName } from "./signing-request.ts";
import { x509 } from "./x509.ts";

const HOUR_SECONDS = 3600;
const outcomes = ["Issued", "Denied", "Failed"];

export function validateLifetime(
  { signerName, maxExpirationSeconds }: Pick<PodCertificateRequestSpec, "signerName" | "maxExpirationSeconds">,
  at: Report,
): void {
  const isBuiltIn = /^([^/]*\.)?kubernetes\.io\//.test(signerName);
  at.within(maxExpirationSeconds, HOUR_SECONDS, (isBuiltIn ? 1 : 91) * 24 * HOUR_SECONDS);
}

export function validateUserAnnotations(annotations: StringMap | undefined, at: Report): void {
  for (const key of Object.keys(annotations ?? {})) {
    if (key.includes("/")) at.format(key.toLowerCase(), qualifiedName);
    else at.invalid(key, "must have a domain prefix");
  }
}

function validateSpec(spec: PodCertificateRequestSpec, at: Report): void {
  validateSignerName(spec.signerName, at.at("signerName"));
  validateUserAnnotations(spec.unverifiedUserAnnotations, at.at("unverifiedUserAnnotations"));
  for (const holder of ["pod", "serviceAccount", "node"] as const) {
    const uid = spec[`${holder}UID`];
    at.at(`${holder}Name`).format(spec[`${holder}Name`], dnsSubdomain);
    if (!uid) at.at(`${holder}UID`).invalid(uid, "must not be empty");
    at.at(`${holder}UID`).atMostBytes(uid, 128);
  }
  validateLifetime(spec, at.at("maxExpirationSeconds"));
  const problem = x509.loaded.signingRequestProblem(asPem(spec.stubPKCS10Request));
  if (!spec.stubPKCS10Request) at.invalid("<value omitted>", "must have a stubPKCS10Request");
  else if (problem) at.at("stubPKCS10Request").invalid("<value omitted>", problem);
}

const asPem = (der: string) => btoa(`-----BEGIN CERTIFICATE REQUEST-----\n${der}\n-----END CERTIFICATE REQUEST-----\n`);

const outcomeOf = ({ status }: PodCertificateRequest) =>
  status.conditions?.find(({ type }) => outcomes.includes(type))?.type;

function validateStatus(next: PodCertificateRequest, root: Report, previous: PodCertificateRequest): void {
  const { status } = next;
  const at = root.at("status");
  const faults = at.causes.length;
  at.at("conditions").each(status.conditions, (condition, _item, index) => {
    // Upstream writes a dot before these indexes.
    const at = root.at("status.conditions").named(`[${index}]`);
    at.at("type").oneOf(condition.type, outcomes);
    if (!outcomes.includes(condition.type)) return;
    if (index > 0) at.at("type").invalid(condition.type, "there may be only one of Issued, Denied and Failed");
    at.at("status").oneOf(condition.status, ["True"]);
  });
  validateConditions(status.conditions, at.at("conditions"));
  if (at.causes.length > faults) return;
  if (outcomeOf(previous))
    return deepEqual(status, previous.status)
      ? undefined
      : at.invalid("<value omitted>", "cannot change once the request is answered");
  if (outcomeOf(next) === "Issued") return validateIssued(next, at);
  if (!deepEqual({ ...status, conditions: undefined }, { ...previous.status, conditions: undefined }))
    at.invalid("<value omitted>", "only a request that is Issued may have a certificate");
}

function validateIssued({ spec, status }: PodCertificateRequest, at: Report): void {
  const { certificateChain = "", notBefore, beginRefreshAt, notAfter } = status;
  const problem = x509.loaded.certificateChainProblem(Buffer.from(certificateChain).toString("base64"));
  if (problem) return at.at("certificateChain").invalid("<value omitted>", problem);
  at.requiredFields(status, "notBefore", "notAfter", "beginRefreshAt");
  if (!notBefore || !notAfter || !beginRefreshAt) return;
  const lifetimeSeconds = (timeOf(notAfter) - timeOf(notBefore)) / 1000;
  if (lifetimeSeconds < HOUR_SECONDS || lifetimeSeconds > (spec.maxExpirationSeconds ?? 0))
    return at
      .at("certificateChain")
      .invalid(lifetimeSeconds, "must be valid for an hour or more, and no longer than was asked");
  const marginMs = 600_000;
  if (timeOf(beginRefreshAt) < timeOf(notBefore) + marginMs || timeOf(beginRefreshAt) > timeOf(notAfter) - marginMs)
    at.at("beginRefreshAt").invalid(beginRefreshAt, "must be at least 10 minutes from notBefore and from notAfter");
}

export const podCertificateRequestKind = defineKind<PodCertificateRequest>({
  resource: podCertificateRequests,
  defaults: { PodCertificateRequestSpec: filling({ maxExpirationSeconds: 24 * HOUR_SECONDS }) },
  load: x509.load,
  validate: ({ spec }, at, previous) =>
    previous ? at.at("spec").immutable(spec, previous.spec) : validateSpec(spec, at.at("spec")),
  requiresResourceVersion: true,
  subresources: { status: bareStatusSubresource<PodCertificateRequest>(validateStatus) },
  selectableFields: {
    "spec.signerName": ({ spec }) => spec.signerName,
    "spec.podName": ({ spec }) => spec.podName,
    "spec.nodeName": ({ spec }) => spec.nodeName,
  },
  columns: [
    nameColumn,
    { name: "PodName", cell: ({ spec }) => spec.podName },
    { name: "ServiceAccountName", cell: ({ spec }) => spec.serviceAccountName },
    { name: "NodeName", cell: ({ spec }) => spec.nodeName },
    { name: "SignerName", cell: ({ spec }) => spec.signerName },
    { name: "State", cell: (request) => outcomeOf(request) ?? "Pending" },
    { name: "UnverifiedUserAnnotations", cell: ({ spec }) => labelsCell(spec.unverifiedUserAnnotations) },
  ],
});
