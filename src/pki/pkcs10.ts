// Just enough DER to read a certificate request, and check that it was signed by the key that it holds.
import { createPublicKey, type KeyObject, verify } from "node:crypto";
import { badRequest, messageOf } from "../model/meta/errors.ts";

interface Element {
  readonly whole: Buffer;
  readonly content: Buffer;
}

function elementsOf(bytes: Buffer | undefined): Element[] {
  const elements: Element[] = [];
  for (let rest = bytes; rest?.length; ) {
    const first = rest.readUInt8(1);
    const lengthBytes = first < 0x80 ? 0 : first - 0x80;
    const end = 2 + lengthBytes + (lengthBytes ? rest.readUIntBE(2, lengthBytes) : first);
    if (end > rest.length) throw new Error("it is truncated");
    elements.push({ whole: rest.subarray(0, end), content: rest.subarray(2 + lengthBytes, end) });
    rest = rest.subarray(end);
  }
  return elements;
}

/** By the object identifier of the signature algorithm: RSA, ECDSA, and Ed25519, which takes no digest. */
const digests = new Map([
  ["2a864886f70d010105", "sha1"],
  ["2a864886f70d01010b", "sha256"],
  ["2a864886f70d01010c", "sha384"],
  ["2a864886f70d01010d", "sha512"],
  ["2a8648ce3d0401", "sha1"],
  ["2a8648ce3d040302", "sha256"],
  ["2a8648ce3d040303", "sha384"],
  ["2a8648ce3d040304", "sha512"],
  ["2b6570", null],
]);

/** The blocks of a PEM file that is itself in base64. */
export function pemBlocks(encoded: string): { label: string; der: Buffer }[] {
  const blocks = Buffer.from(encoded, "base64")
    .toString()
    .matchAll(/-----BEGIN ([A-Z0-9 ]+)-----([^-]*)-----END \1-----/g);
  return [...blocks].map(([, label = "", body = ""]) => ({ label, der: Buffer.from(body, "base64") }));
}

export function requestProblem(encoded: string): string | undefined {
  const [block] = pemBlocks(encoded);
  if (block?.label !== "CERTIFICATE REQUEST") return "PEM block type must be CERTIFICATE REQUEST";
  try {
    const [info, algorithm, signature] = elementsOf(elementsOf(block.der)[0]?.content);
    const publicKey = elementsOf(info?.content)[2];
    const digest = digests.get(elementsOf(algorithm?.content)[0]?.content.toString("hex") ?? "");
    if (!info || !publicKey || !signature) return "the request is incomplete";
    if (digest === undefined) return "the signature algorithm is not supported";
    const key = createPublicKey({ key: publicKey.whole, format: "der", type: "spki" });
    return verify(digest, info.whole, key, signature.content.subarray(1)) ? undefined : "the signature does not match";
  } catch (error) {
    return `the request cannot be read: ${messageOf(error)}`;
  }
}

const COMMON_NAME = "550403";
const ORGANIZATION = "55040a";

/** Its subject and key. The signature is for `requestProblem` to check. */
export function readSigningRequest(encoded = ""): {
  commonName?: string;
  organizations: string[];
  publicKey: KeyObject;
} {
  try {
    const [info] = elementsOf(elementsOf(pemBlocks(encoded)[0]?.der)[0]?.content);
    const [, subject, key] = elementsOf(info?.content);
    const attributes = elementsOf(subject?.content)
      .flatMap((set) => elementsOf(set.content))
      .map((attribute) => elementsOf(attribute.content));
    const valuesOf = (id: string) =>
      attributes.flatMap(([type, value]) => (type?.content.toString("hex") === id ? String(value?.content) : []));
    const publicKey = createPublicKey({ key: key?.whole ?? "", format: "der", type: "spki" });
    return { commonName: valuesOf(COMMON_NAME).at(-1), organizations: valuesOf(ORGANIZATION), publicKey };
  } catch (error) {
    throw badRequest(`the certificate request cannot be read: ${messageOf(error)}`);
  }
}
