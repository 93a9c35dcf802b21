// How a TLS server is verified. Bundles and certificates are made for Go programs, so Go's rules apply, not Node's.
import { X509Certificate } from "node:crypto";
import { isIP } from "node:net";
import type { DetailedPeerCertificate, PeerCertificate } from "node:tls";

/** Options for `tls.connect` and `https.request`. */
export interface ServerTrust {
  readonly ca?: string[];
  readonly allowPartialTrustChain?: boolean;
  checkServerIdentity(host: string, certificate: PeerCertificate): Error | undefined;
}

const certificateBlock = /^-----BEGIN CERTIFICATE-----[A-Za-z0-9+/=\s]+^-----END CERTIFICATE-----/gm;
const DER_VERSION_TAG = 0xa0;

export const certificateBlocksOf = (bundle: string): string[] => bundle.match(certificateBlock) ?? [];

/** A wildcard stands for the whole of the first label, and for nothing else. */
function matchesName(pattern: string, host: string): boolean {
  const name = host.toLowerCase().replace(/\.$/, "");
  return [name, name.replace(/^[^.]+/, "*")].includes(pattern.toLowerCase());
}

/** Only alternative names count. Node would fall back on the common name. */
function nameProblem(host: string, { raw, subjectaltname = "" }: PeerCertificate): string | undefined {
  // Node escapes a comma within a name, so the list can be split.
  const namesOf = (type: string) =>
    subjectaltname.split(", ").flatMap((entry) => (entry.startsWith(type) ? entry.slice(type.length) : []));
  const names = namesOf(isIP(host) ? "IP Address:" : "DNS:");
  const isMatch = isIP(host) ? new X509Certificate(raw).checkIP(host) : names.some((name) => matchesName(name, host));
  if (isMatch) return undefined;
  if (names.length > 0) return `certificate is valid for ${names.join(", ")}, not ${host}`;
  return `cannot validate certificate for ${host} because it doesn't contain any ${isIP(host) ? "IP" : "DNS"} SANs`;
}

/** A version 1 certificate has no version field at the start of its body, and cannot have extensions. */
function isVersion1(der: Buffer): boolean {
  const contentOf = (start: number) => start + 2 + Math.max(0, der.readUInt8(start + 1) - 0x80);
  return der[contentOf(contentOf(0))] !== DER_VERSION_TAG;
}

/** OpenSSL lets the last issuer do without the CA constraint if its key usage allows signing. Go does not. */
function issuerProblem(leaf: Partial<DetailedPeerCertificate>): string | undefined {
  const seen = new Set([leaf]);
  for (let issuer = leaf.issuerCertificate; issuer && !seen.has(issuer); issuer = issuer.issuerCertificate) {
    seen.add(issuer);
    if (!new X509Certificate(issuer.raw).ca && !isVersion1(issuer.raw)) return "certificate's issuer is not a CA";
  }
  return undefined;
}

function checkServerIdentity(host: string, certificate: PeerCertificate): Error | undefined {
  const problem = nameProblem(host, certificate) ?? issuerProblem(certificate);
  return problem ? Object.assign(new Error(`x509: ${problem}`), { code: "ERR_TLS_CERT_ALTNAME_INVALID" }) : undefined;
}

/**
 * Trusts each certificate of a PEM bundle, be it a root, an intermediate or the server's own. With no bundle, or an
 * empty one, the system's CAs are trusted. Throws if the bundle has text but no certificate.
 */
export function serverTrust(bundle?: string | Buffer): ServerTrust {
  if (!bundle?.length) return { checkServerIdentity };
  // Node stops reading a bundle at a damaged block, so each block is passed on its own.
  const ca = certificateBlocksOf(bundle.toString());
  if (ca.length === 0) throw new Error("unable to load root certificates: the CA bundle holds no PEM certificate");
  return { ca, allowPartialTrustChain: true, checkServerIdentity };
}
