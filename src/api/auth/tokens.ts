// Service-account tokens: JSON Web Tokens, signed with ES256, that die with the objects they are bound to.

import { createHash, createPrivateKey, createPublicKey, type KeyObject, randomUUID, sign, verify } from "node:crypto";
import { nodes, pods, secrets, serviceAccounts } from "../../model/generated/resources.ts";
import type { ServiceAccount } from "../../model/generated/types.ts";
import type { User } from "../../model/kinds/accounts.ts";
import { AUTHENTICATED, serviceAccountGroups, serviceAccountUsername } from "../../model/kinds/accounts.ts";
import type { Resource } from "../../model/meta/resource.ts";
import type { JsonObject } from "../../model/values/json.ts";
import { timeOf } from "../../model/values/time.ts";
import type { Storage } from "../storage.ts";
import { bootstrapUserOf } from "./bootstrap-tokens.ts";

/** How long a token outlives the deletion deadline of its object. */
const LEEWAY_MS = 60_000;

type Reference = { readonly name: string; readonly uid?: string };
export type TokenBinding = { readonly pod?: Reference; readonly secret?: Reference; readonly node?: Reference };

interface Claims {
  readonly aud: readonly string[];
  readonly exp?: number;
  readonly jti?: string;
  readonly "kubernetes.io": TokenBinding & { readonly namespace: string; readonly serviceaccount: Reference };
}

export type TokenCheck = { readonly user: User; readonly audiences: readonly string[] } | { readonly error: string };

const encoded = (value: object) => Buffer.from(JSON.stringify(value)).toString("base64url");

export class Tokens {
  readonly issuer: string;
  readonly #signingKey: string;
  /** Tokens are checked by programs outside the cluster too, so they keep real time even when it does not. */
  readonly #realNow: () => number;
  #keys: { privateKey: KeyObject; publicKey: KeyObject; id: string } | undefined;

  constructor(issuer: string, signingKey: string, realNow: () => number) {
    this.issuer = issuer;
    this.#signingKey = signingKey;
    this.#realNow = realNow;
  }

  /** Issues a token. One with no lifetime lasts as long as the objects that it is bound to. */
  issue(
    { metadata }: ServiceAccount,
    binding: TokenBinding,
    audiences: readonly string[] = [this.issuer],
    lifetimeSeconds?: number,
  ) {
    const { namespace, name, uid } = metadata;
    const { privateKey: key, id } = this.#loadKeys();
    const now = Math.floor(this.#realNow() / 1000);
    const exp = lifetimeSeconds && now + lifetimeSeconds;
    const about = { namespace, ...binding, serviceaccount: { name, uid } };
    const sub = serviceAccountUsername(namespace, name);
    const claims = {
      aud: audiences,
      exp,
      iat: now,
      iss: this.issuer,
      jti: randomUUID(),
      "kubernetes.io": about,
      nbf: now,
      sub,
    };
    const signed = `${encoded({ alg: "ES256", kid: id })}.${encoded(claims)}`;
    const signature = sign("sha256", Buffer.from(signed), { key, dsaEncoding: "ieee-p1363" });
    return { token: `${signed}.${signature.toString("base64url")}`, expiresAtMs: exp && exp * 1000 };
  }

  check(token: string, storage: Storage, clusterNowMs: number, wanted: readonly string[] = [this.issuer]): TokenCheck {
    const joining = bootstrapUserOf(token, storage, this.#realNow());
    if (joining && wanted.includes(this.issuer)) return { user: joining, audiences: [this.issuer] };
    const claims = this.#verified(token);
    if (!claims) return { error: "invalid bearer token" };
    const refuse = (why: string) => ({ error: `[invalid bearer token, ${why}]` });
    const audiences = wanted.filter((audience) => claims.aud.includes(audience));
    if (audiences.length === 0) {
      const quoted = (list: readonly string[]) => `[${list.map((each) => JSON.stringify(each)).join(" ")}]`;
      return refuse(`token audiences ${quoted(claims.aud)} is invalid for the target audiences ${quoted(wanted)}`);
    }
    if (claims.exp && claims.exp * 1000 <= this.#realNow()) return refuse("service account token has expired");

    const { namespace, serviceaccount, pod, secret, node } = claims["kubernetes.io"];
    const lives = (resource: Resource, reference: Reference | undefined) => {
      if (!reference) return true;
      const { uid, deletionTimestamp } =
        storage.get(resource, { namespace: resource.namespaced ? namespace : undefined, name: reference.name })
          ?.metadata ?? {};
      return uid === reference.uid && !(deletionTimestamp && timeOf(deletionTimestamp) + LEEWAY_MS < clusterNowMs);
    };
    // A pod's token names its node only as information.
    if (
      !lives(serviceAccounts, serviceaccount) ||
      !lives(pods, pod) ||
      !lives(secrets, secret) ||
      !(pod || lives(nodes, node))
    ) {
      return refuse("service account token has been invalidated");
    }
    const facts = {
      "credential-id": `JTI=${claims.jti}`,
      "node-name": node?.name,
      "node-uid": node?.uid,
      "pod-name": pod?.name,
      "pod-uid": pod?.uid,
    };
    const extra = Object.entries(facts).flatMap(([key, value]) =>
      value ? [[`authentication.kubernetes.io/${key}`, [value]]] : [],
    );
    const user = {
      username: serviceAccountUsername(namespace, serviceaccount.name),
      uid: serviceaccount.uid,
      groups: [...serviceAccountGroups(namespace), AUTHENTICATED],
      extra: Object.fromEntries(extra),
    };
    return { user, audiences };
  }

  /** The public key as a JSON Web Key Set, for others who verify these tokens. */
  publicKeys(): JsonObject {
    const { publicKey, id } = this.#loadKeys();
    const { kty, crv, x, y } = publicKey.export({ format: "jwk" });
    return { keys: [{ use: "sig", kty, kid: id, crv, alg: "ES256", x, y }] };
  }

  /**
   * The claims of a token with a good signature. Its header is never read, since there is one key and one algorithm.
   */
  #verified(token: string): Claims | undefined {
    const [header, payload = "", signature, ...surplus] = token.split(".");
    if (!signature || surplus.length > 0) return undefined;
    const key = { key: this.#loadKeys().publicKey, dsaEncoding: "ieee-p1363" } as const;
    const isOurs = verify("sha256", Buffer.from(`${header}.${payload}`), key, Buffer.from(signature, "base64url"));
    return isOurs ? JSON.parse(Buffer.from(payload, "base64url").toString()) : undefined;
  }

  #loadKeys() {
    if (!this.#keys) {
      const privateKey = createPrivateKey(this.#signingKey);
      const publicKey = createPublicKey(privateKey);
      const id = createHash("sha256")
        .update(publicKey.export({ type: "spki", format: "der" }))
        .digest("base64url");
      this.#keys = { privateKey, publicKey, id };
    }
    return this.#keys;
  }
}
