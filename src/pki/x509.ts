// Checks the certificate requests and certificates that users send. The library is large, so this file is loaded on
// first use. Every `encoded` argument is a PEM file in base64, as it appears in a CertificateSigningRequest.
import "reflect-metadata";
import { constants, createPublicKey, type KeyObject, verify, X509Certificate } from "node:crypto";
import { isIP } from "node:net";
import { AsnConvert } from "@peculiar/asn1-schema";
import { Extensions, type GeneralName, id_ce_subjectAltName, SubjectAlternativeName } from "@peculiar/asn1-x509";
import { Pkcs10CertificateRequest } from "@peculiar/x509";
import { badRequest, messageOf } from "../model/meta/errors.ts";

const RSA_BITS_MIN = 1024;
const supportedCurves = ["secp224r1", "prime256v1", "secp384r1", "secp521r1"];
const sha2 = ["SHA-256", "SHA-384", "SHA-512"];
/** The signature algorithms that upstream accepts, by their Web Crypto names. */
const algorithms = new Map<string, { keyType: string; hashes: readonly (string | undefined)[] }>([
  ["RSASSA-PKCS1-v1_5", { keyType: "rsa", hashes: ["SHA-1", ...sha2] }],
  ["RSA-PSS", { keyType: "rsa", hashes: sha2 }],
  ["ECDSA", { keyType: "ec", hashes: ["SHA-1", ...sha2] }],
  ["Ed25519", { keyType: "ed25519", hashes: [undefined] }],
]);
const EXTENSION_REQUEST = "1.2.840.113549.1.9.14";
const DER_SEQUENCE = 0x30;
const DER_OBJECT_ID = 0x06;
const printableString = /^[A-Za-z0-9 '()+,\-./:=?*&]*$/;
const pemBlock = /^-----BEGIN ([A-Z0-9 ]+)-----[ \t\r]*\n((?:(?!-----).*\r?\n)*)-----END \1-----[ \t]*$/gm;

/** The library's own PEM reader is not used, because it takes exponential time on some header lines. */
function pemBlocks(encoded: string): { label: string; hasHeaders: boolean; der: Buffer }[] {
  const text = Buffer.from(encoded, "base64").toString();
  return [...text.matchAll(pemBlock)].flatMap(([, label = "", content = ""]) => {
    const lines = content.split("\n");
    const body = lines.filter((line) => !line.includes(":"));
    const base64 = body.join("").replace(/[ \t\r]/g, "");
    const der = Buffer.from(base64, "base64");
    // Node skips characters that are not base64, where upstream skips the whole block.
    return der.toString("base64").length === base64.length
      ? { label, hasHeaders: body.length < lines.length, der }
      : [];
  });
}

function isMalformedName({ dNSName, rfc822Name, uniformResourceIdentifier, iPAddress }: GeneralName): boolean {
  if (iPAddress !== undefined) return isIP(iPAddress) === 0;
  return /\P{ASCII}/u.test(dNSName ?? rfc822Name ?? uniformResourceIdentifier ?? "");
}

/** Adds the checks that upstream makes and the library does not. Each returns a problem, or undefined. */
class SigningRequest extends Pkcs10CertificateRequest {
  get key(): KeyObject {
    return createPublicKey({ key: Buffer.from(this.publicKey.rawData), format: "der", type: "spki" });
  }

  get #signedBytes(): Buffer {
    return Buffer.from(this.asn.certificationRequestInfoRaw ?? new ArrayBuffer(0));
  }

  keyProblem(): string | undefined {
    const { asymmetricKeyType, asymmetricKeyDetails: { namedCurve = "", modulusLength } = {} } = this.key;
    if (modulusLength && modulusLength < RSA_BITS_MIN) return `an RSA key must have at least ${RSA_BITS_MIN} bits`;
    if (asymmetricKeyType !== "ec") return undefined;
    const { parameters } = this.asn.certificationRequestInfo.subjectPKInfo.algorithm;
    const isNamed = parameters && new Uint8Array(parameters)[0] === DER_OBJECT_ID;
    return isNamed && supportedCurves.includes(namedCurve) ? undefined : "the elliptic curve is not supported";
  }

  /** Validation is synchronous and the library's `verify` is not, so the signature is checked with `node:crypto`. */
  signatureProblem(): string | undefined {
    const { key } = this;
    const { name, hash } = this.signatureAlgorithm as { name: string; hash?: { name: string } };
    const algorithm = algorithms.get(name);
    if (!algorithm?.hashes.includes(hash?.name)) return "the signature algorithm is not supported";
    if (algorithm.keyType !== key.asymmetricKeyType) return "the signature algorithm does not fit the key";
    const pss = { padding: constants.RSA_PKCS1_PSS_PADDING, saltLength: constants.RSA_PSS_SALTLEN_DIGEST };
    const verifier = name === "RSA-PSS" ? { key, ...pss } : key;
    const isValid = verify(hash?.name, this.#signedBytes, verifier, Buffer.from(this.signature));
    return isValid ? undefined : "the signature does not match";
  }

  subjectProblem(): string | undefined {
    for (const { value } of [...this.asn.certificationRequestInfo.subject].flat()) {
      if (!printableString.test(value.printableString ?? "")) return "the subject holds an invalid PrintableString";
      // Text that was decoded from invalid UTF-8 does not encode back to the bytes that were signed.
      if (!this.#signedBytes.includes(value.utf8String ?? "")) return "the subject holds invalid UTF-8";
    }
    return undefined;
  }

  /** Upstream looks inside no extension but the alternative names, so the library's `extensions` would be too strict. */
  attributeProblem(): string | undefined {
    const key = Buffer.from(this.publicKey.rawData);
    if (this.#signedBytes.subarray(-key.length).equals(key)) return "the request has no attributes field";
    const extensions = [...this.asn.certificationRequestInfo.attributes]
      .flatMap(({ type, values }) => (type === EXTENSION_REQUEST ? values.slice(0, 1) : []))
      .flatMap((value) => [...AsnConvert.parse(value, Extensions)]);
    if (new Set(extensions.map(({ extnID }) => extnID)).size < extensions.length) {
      return "an extension is requested twice";
    }
    const names = extensions.find(({ extnID }) => extnID === id_ce_subjectAltName)?.extnValue;
    const isMalformed = names && AsnConvert.parse(names, SubjectAlternativeName).some(isMalformedName);
    return isMalformed ? "an alternative name is malformed" : undefined;
  }
}

function parseSigningRequest(encoded: string): SigningRequest {
  const [block] = pemBlocks(encoded);
  if (block?.label !== "CERTIFICATE REQUEST") throw new Error("PEM block type must be CERTIFICATE REQUEST");
  // The library would take other content for text, and guess whether it is PEM, hex or base64.
  if (block.der[0] !== DER_SEQUENCE) throw new Error("the PEM block does not hold DER");
  return new SigningRequest(new Uint8Array(block.der));
}

/** Returns the reason why upstream would refuse this PKCS #10 request, or undefined if it is valid. */
export function signingRequestProblem(encoded: string): string | undefined {
  try {
    const request = parseSigningRequest(encoded);
    return request.keyProblem() ?? request.signatureProblem() ?? request.subjectProblem() ?? request.attributeProblem();
  } catch (error) {
    return messageOf(error);
  }
}

export interface RequestedIdentity {
  readonly commonName: string | undefined;
  readonly organizations: readonly string[];
  readonly publicKey: KeyObject;
}

/** Reads the subject and key of a request. It does not check the signature, which `signingRequestProblem` does. */
export function readSigningRequest(encoded = ""): RequestedIdentity {
  try {
    const { subjectName, key } = parseSigningRequest(encoded);
    // Of several common names, upstream uses the last.
    return { commonName: subjectName.getField("CN").at(-1), organizations: subjectName.getField("O"), publicKey: key };
  } catch (error) {
    throw badRequest(`the certificate request cannot be read: ${messageOf(error)}`);
  }
}

/** Returns the reason why upstream would refuse these certificates as a request's result, or undefined. */
export function certificateChainProblem(encoded: string): string | undefined {
  const blocks = pemBlocks(encoded);
  if (blocks.length === 0) return "must contain at least one CERTIFICATE PEM block";
  if (blocks.some(({ label }) => label !== "CERTIFICATE")) return "only CERTIFICATE PEM blocks are allowed";
  if (blocks.some(({ hasHeaders }) => hasHeaders)) return "no PEM headers are permitted";
  try {
    for (const { der } of blocks) new X509Certificate(der);
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}
