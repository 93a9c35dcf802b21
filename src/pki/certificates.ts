import { createHash, createPublicKey, generateKeyPairSync, type KeyObject, randomBytes, sign } from "node:crypto";
import { isIPv4 } from "node:net";
import { bits, integer, objectId, octets, sequence, set, tagged, text, time, yes } from "./der.ts";

/** A certificate and its private key, both in PEM. */
export interface KeyPair {
  readonly cert: string;
  readonly key: string;
}

export interface Subject {
  readonly commonName: string;
  readonly organization?: string;
}

const ids = {
  commonName: "2.5.4.3",
  organization: "2.5.4.10",
  subjectKeyId: "2.5.29.14",
  keyUsage: "2.5.29.15",
  alternativeNames: "2.5.29.17",
  basicConstraints: "2.5.29.19",
  authorityKeyId: "2.5.29.35",
  extendedKeyUsage: "2.5.29.37",
  serverAuth: "1.3.6.1.5.5.7.3.1",
  ecdsaWithSha256: "1.2.840.10045.4.3.2",
};

export const CLIENT_AUTH = "1.3.6.1.5.5.7.3.2";

const DAY_MS = 86_400_000;
const AUTHORITY_DAYS = 3_650;
/** The longest validity that macOS accepts in a server's certificate. */
const SERVER_DAYS = 825;
const authorityName: Subject = { commonName: "wherry-ca" };

export const signatureAlgorithm = sequence(objectId(ids.ecdsaWithSha256));
export const newKeys = () => generateKeyPairSync("ec", { namedCurve: "P-256" });
export const spkiOf = (key: KeyObject) => key.export({ type: "spki", format: "der" });
const keyIdOf = (key: KeyObject) => createHash("sha256").update(spkiOf(key)).digest().subarray(0, 20);
export const pemOf = (key: KeyObject) => String(key.export({ type: "pkcs8", format: "pem" }));

function extension(id: string, value: Buffer, isCritical = false): Buffer {
  return sequence(objectId(id), ...(isCritical ? [yes] : []), octets(value));
}

export function nameOf({ commonName, organization }: Subject): Buffer {
  const part = (id: string, value: string) => set(sequence(objectId(id), text(value)));
  return sequence(...(organization ? [part(ids.organization, organization)] : []), part(ids.commonName, commonName));
}

export function pemBlock(label: string, der: Buffer): string {
  return `-----BEGIN ${label}-----\n${der.toString("base64").replace(/.{1,64}/g, "$&\n")}-----END ${label}-----\n`;
}

export function certify(
  signer: string | KeyObject,
  subject: Subject,
  publicKey: KeyObject,
  { fromMs, toMs }: { fromMs: number; toMs: number },
  extensions: Buffer[],
): string {
  const body = sequence(
    tagged(0xa0, integer(Buffer.of(2))),
    integer(Buffer.concat([Buffer.of(1), randomBytes(15)])),
    signatureAlgorithm,
    nameOf(authorityName),
    sequence(time(new Date(fromMs)), time(new Date(toMs))),
    nameOf(subject),
    spkiOf(publicKey),
    tagged(
      0xa3,
      sequence(
        ...extensions,
        // Python 3.13 refuses a chain without both key ids.
        extension(ids.subjectKeyId, octets(keyIdOf(publicKey))),
        extension(ids.authorityKeyId, sequence(tagged(0x80, keyIdOf(createPublicKey(signer))))),
      ),
    ),
  );
  return pemBlock("CERTIFICATE", sequence(body, signatureAlgorithm, bits(sign("sha256", body, signer))));
}

function issue(authorityKey: string | undefined, subject: Subject, days: number, extensions: Buffer[]): KeyPair {
  const { publicKey, privateKey } = newKeys();
  // Validity starts a day early, for clients whose clocks are behind.
  const validity = { fromMs: Date.now() - DAY_MS, toMs: Date.now() + (days - 1) * DAY_MS };
  return {
    cert: certify(authorityKey ?? privateKey, subject, publicKey, validity, extensions),
    key: pemOf(privateKey),
  };
}

function leafExtensions(usage: string): Buffer[] {
  return [
    extension(ids.basicConstraints, sequence(), true),
    extension(ids.keyUsage, bits(Buffer.of(0x80), 7), true),
    extension(ids.extendedKeyUsage, sequence(objectId(usage))),
  ];
}

export const clientExtensions = () => leafExtensions(CLIENT_AUTH);

export function createAuthority(): KeyPair {
  return issue(undefined, authorityName, AUTHORITY_DAYS, [
    extension(ids.basicConstraints, sequence(yes), true),
    extension(ids.keyUsage, bits(Buffer.of(0x86), 1), true),
  ]);
}

export function issueClientCertificate(authority: KeyPair, subject: Subject): KeyPair {
  return issue(authority.key, subject, AUTHORITY_DAYS, clientExtensions());
}

/** `hosts` are DNS names and IPv4 addresses. */
export function issueServerCertificate(authority: KeyPair, hosts: readonly string[]): KeyPair {
  const names = hosts.map((host) =>
    isIPv4(host) ? tagged(0x87, Buffer.from(host.split(".").map(Number))) : tagged(0x82, Buffer.from(host)),
  );
  const extensions = [...leafExtensions(ids.serverAuth), extension(ids.alternativeNames, sequence(...names))];
  return issue(authority.key, { commonName: "kube-apiserver" }, SERVER_DAYS, extensions);
}

/** The key that signs service-account tokens. */
export function createSigningKey(): string {
  return pemOf(newKeys().privateKey);
}
