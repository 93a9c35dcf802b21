// The sources of a projected volume that hold certificates.

import type { ClusterTrustBundleProjection, PodCertificateProjection } from "../../../model/generated/types.ts";
import { dnsSubdomain } from "../../../model/values/names.ts";
import { validateLabelSelector } from "../../validation/metadata.ts";
import { chosen, type Report } from "../../validation/report.ts";
import { validateLifetime, validateUserAnnotations } from "../certificates/pod-request.ts";
import { validateSignerName } from "../certificates/signing-request.ts";

export const certificatePathFields = ["credentialBundlePath", "keyPath", "certificateChainPath"] as const;

export function validateBundleSource(
  { name, signerName, labelSelector }: ClusterTrustBundleProjection,
  at: Report,
): void {
  if (name !== undefined && signerName !== undefined) at.invalid(name, "only one of name and signerName may be used");
  else if (name !== undefined) {
    if (!name) at.at("name").required();
    at.at("name").format(name.slice(name.lastIndexOf(":") + 1), dnsSubdomain);
    if (labelSelector) at.at("labelSelector").invalid(labelSelector, "may not be set together with name");
  } else if (signerName !== undefined) {
    if (!signerName) at.at("signerName").required("must not be empty if it is set");
    validateSignerName(signerName, at.at("signerName"));
    validateLabelSelector(labelSelector, at.at("labelSelector"));
  } else at.required("either name or signerName must be set");
}

export function validateCertificateSource(source: PodCertificateProjection, at: Report): void {
  validateSignerName(source.signerName ?? "", at.at("signerName"));
  validateUserAnnotations(source.userAnnotations, at.at("userAnnotations"));
  at.at("keyType").oneOf(source.keyType ?? "", [
    "RSA3072",
    "RSA4096",
    "ECDSAP256",
    "ECDSAP384",
    "ECDSAP521",
    "ED25519",
  ]);
  validateLifetime(source, at.at("maxExpirationSeconds"));
  if (chosen(source, certificatePathFields).length === 0)
    at.required(`must set one of ${certificatePathFields.join(", ")}`);
}
