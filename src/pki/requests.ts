// Certificates whose keys stay with their owners.
import { type KeyObject, sign } from "node:crypto";
import {
  certify,
  clientExtensions,
  type KeyPair,
  nameOf,
  newKeys,
  pemBlock,
  pemOf,
  type Subject,
  signatureAlgorithm,
  spkiOf,
} from "./certificates.ts";
import { bits, integer, sequence, tagged } from "./der.ts";

/** For a client whose clock is behind. */
const BACKDATING_MS = 300_000;

/** A new key, and a request in PKCS #10 for a certificate of it. Both in PEM. */
export function createSigningRequest(subject: Subject): { key: string; request: string } {
  const { publicKey, privateKey } = newKeys();
  const info = sequence(integer(Buffer.of(0)), nameOf(subject), spkiOf(publicKey), tagged(0xa0));
  const request = sequence(info, signatureAlgorithm, bits(sign("sha256", info, privateKey)));
  return { key: pemOf(privateKey), request: pemBlock("CERTIFICATE REQUEST", request) };
}

export function certifyClient(authority: KeyPair, subject: Subject, publicKey: KeyObject, lifetimeMs: number): string {
  const validity = { fromMs: Date.now() - BACKDATING_MS, toMs: Date.now() + lifetimeMs };
  return certify(authority.key, subject, publicKey, validity, clientExtensions());
}
