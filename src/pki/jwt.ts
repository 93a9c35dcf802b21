// JSON Web Tokens, signed with an RSA or an ECDSA key.
import { createHash, createPrivateKey, createPublicKey, type KeyObject, sign, verify } from "node:crypto";
import { UserError } from "../model/meta/errors.ts";
import type { JsonObject } from "../model/values/json.ts";
import { spkiOf } from "./certificates.ts";

/** Each sort of key has one algorithm. An ECDSA key goes by its curve. */
const algorithms: Readonly<Record<string, string>> = {
  rsa: "RS256",
  prime256v1: "ES256",
  secp384r1: "ES384",
  secp521r1: "ES512",
};

const encoded = (value: object) => Buffer.from(JSON.stringify(value)).toString("base64url");

/** The public half of a key, read from a public key, a private key or a certificate in PEM. */
export class VerifyingKey {
  readonly algorithm: string;
  readonly id: string;
  protected readonly digest: string;
  readonly #key: KeyObject;

  constructor(pem: string) {
    this.#key = createPublicKey(pem);
    const algorithm = algorithms[this.#key.asymmetricKeyDetails?.namedCurve ?? this.#key.asymmetricKeyType ?? ""];
    if (!algorithm) throw new UserError("a key for tokens must be RSA, or ECDSA on P-256, P-384 or P-521");
    this.algorithm = algorithm;
    this.digest = `sha${algorithm.slice(2)}`;
    this.id = createHash("sha256").update(spkiOf(this.#key)).digest("base64url");
  }

  /** The payload of a token that this key signed. The header is never read, so a token cannot choose its algorithm. */
  verified(token: string): string | undefined {
    const [header, payload = "", signature, ...surplus] = token.split(".");
    if (!signature || surplus.length > 0) return undefined;
    const key = { key: this.#key, dsaEncoding: "ieee-p1363" } as const;
    const isSigned = verify(this.digest, Buffer.from(`${header}.${payload}`), key, Buffer.from(signature, "base64url"));
    return isSigned ? Buffer.from(payload, "base64url").toString() : undefined;
  }

  asJwk(): JsonObject {
    const { kty, crv, x, y, n, e } = this.#key.export({ format: "jwk" });
    return { use: "sig", kty, kid: this.id, crv, alg: this.algorithm, n, e, x, y };
  }
}

export class SigningKey extends VerifyingKey {
  readonly #privateKey: KeyObject;

  constructor(pem: string) {
    super(pem);
    this.#privateKey = createPrivateKey(pem);
  }

  sign(claims: object): string {
    const signed = `${encoded({ alg: this.algorithm, kid: this.id })}.${encoded(claims)}`;
    const signature = sign(this.digest, Buffer.from(signed), { key: this.#privateKey, dsaEncoding: "ieee-p1363" });
    return `${signed}.${signature.toString("base64url")}`;
  }
}
