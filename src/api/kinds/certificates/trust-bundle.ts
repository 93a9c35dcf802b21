import { X509Certificate } from "node:crypto";
import { clusterTrustBundles } from "../../../model/generated/resources.ts";
import type { ClusterTrustBundle } from "../../../model/generated/types.ts";
import { dnsSubdomain } from "../../../model/values/names.ts";
import { nameColumn } from "../../columns.ts";
import { defineKind } from "../../kind.ts";
import type { Report } from "../../validation/report.ts";
import { validateSignerName } from "./signing-request.ts";

const BUNDLE_BYTES_MAX = 2 ** 20;

/** A bundle that belongs to the signer `example.com/a` is named `example.com:a:…`. */
function validateName({ metadata: { name = "" }, spec: { signerName } }: ClusterTrustBundle, at: Report): void {
  const prefix = signerName ? `${signerName.replaceAll("/", ":")}:` : "";
  if (!name) return;
  if (!name.startsWith(prefix)) at.invalid(name, `must start with ${prefix}`);
  else if (!signerName && name.includes(":")) at.invalid(name, "must not contain ':' without a signerName");
  else at.format(name.slice(prefix.length), dnsSubdomain);
}

function problemOf(block: string): string | undefined {
  try {
    return new X509Certificate(block).ca ? undefined : "is not that of a certificate authority";
  } catch {
    return "is not a certificate";
  }
}

function validateBundle(bundle: string, at: Report): void {
  if (bundle.length > BUNDLE_BYTES_MAX) return at.tooLong(BUNDLE_BYTES_MAX);
  const blocks = bundle.match(/-----BEGIN [^\n]*-----[^-]*-----END [^\n]*-----/g) ?? [];
  const seen = new Set<string>();
  for (const [index, block] of blocks.entries()) {
    const content = block.replace(/\s/g, "");
    const problem = seen.has(content) ? "is a duplicate" : problemOf(block);
    if (problem) at.invalid("<value omitted>", `entry ${index} ${problem}`);
    seen.add(content);
  }
  if (blocks.length === 0) at.invalid("<value omitted>", "must hold at least one certificate");
}

export const clusterTrustBundleKind = defineKind<ClusterTrustBundle>({
  resource: clusterTrustBundles,
  nameFormat: () => [],
  validate(next, at, previous) {
    const { signerName, trustBundle } = next.spec;
    validateName(next, at.at("metadata.name"));
    if (signerName) validateSignerName(signerName, at.at("spec.signerName"));
    if (trustBundle !== previous?.spec.trustBundle) validateBundle(trustBundle, at.at("spec.trustBundle"));
    if (previous) at.at("spec").immutableFields(next.spec, previous.spec, "signerName");
  },
  requiresResourceVersion: true,
  selectableFields: { "spec.signerName": ({ spec }) => spec.signerName },
  columns: [nameColumn, { name: "SignerName", cell: ({ spec }) => spec.signerName ?? "<none>" }],
});
