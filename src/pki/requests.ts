// Makes certificate requests and signs certificates for them, so that a private key never leaves its owner.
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

/** A certificate is valid from this long ago, in case the clock of whoever checks it is behind. */
const BACKDATING_MS = 300_000;

/** Generates a private key and a PKCS #10 request for it, both in PEM. */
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
