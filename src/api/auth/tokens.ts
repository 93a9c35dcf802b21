// Bearer tokens. Those of service accounts are JSON Web Tokens that die with the objects they are bound to.

import { randomUUID } from "node:crypto";
import { nodes, pods, secrets, serviceAccounts } from "../../model/generated/resources.ts";
import type { ServiceAccount } from "../../model/generated/types.ts";
import type { User } from "../../model/kinds/accounts.ts";
import { AUTHENTICATED, serviceAccountGroups, serviceAccountUsername } from "../../model/kinds/accounts.ts";
import type { Resource } from "../../model/meta/resource.ts";
import type { Settings } from "../../model/settings/settings.ts";
import { timeOf } from "../../model/values/time.ts";
import type { Identity } from "../../pki/identity.ts";
import { SigningKey, VerifyingKey } from "../../pki/jwt.ts";
import type { Storage } from "../storage.ts";
import { bootstrapUserOf } from "./bootstrap-tokens.ts";

/** How long a token outlives the deletion deadline of its object. */
const LEEWAY_MS = 60_000;

type Reference = { readonly name: string; readonly uid?: string };
export type TokenBinding = { readonly pod?: Reference; readonly secret?: Reference; readonly node?: Reference };

interface Claims {
  readonly iss: string;
  readonly aud?: string | readonly string[];
  readonly exp?: number;
  readonly jti?: string;
  readonly "kubernetes.io": TokenBinding & { readonly namespace: string; readonly serviceaccount: Reference };
}

export type TokenCheck = { readonly user: User; readonly audiences: readonly string[] } | { readonly error: string };

type TokenSettings = Pick<Settings, "issuer" | "formerIssuers" | "audiences" | "bootstrapTokens">;
type TokenKeys = Pick<Identity, "tokenKey" | "trustedTokenKeys" | "staticTokens">;

export class Tokens {
  readonly issuer: string;
  readonly audiences: readonly string[];
  readonly #settings: TokenSettings;
  readonly #keys: TokenKeys;
  /** Tokens are checked by programs outside the cluster too, so they keep real time even when it does not. */
  readonly #realNow: () => number;
  #signingKey: SigningKey | undefined;
  #verifyingKeys: readonly VerifyingKey[] | undefined;

  constructor(settings: TokenSettings, keys: TokenKeys, realNow: () => number) {
    this.issuer = settings.issuer;
    this.audiences = settings.audiences;
    this.#settings = settings;
    this.#keys = keys;
    this.#realNow = realNow;
  }

  /** Issues a token. One with no lifetime lasts as long as the objects that it is bound to. */
  issue({ metadata }: ServiceAccount, binding: TokenBinding, audiences = this.audiences, lifetimeSeconds?: number) {
    const { namespace, name, uid } = metadata;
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
    this.#signingKey ??= new SigningKey(this.#keys.tokenKey);
    return { token: this.#signingKey.sign(claims), expiresAtMs: exp && exp * 1000 };
  }

  check(token: string, storage: Storage, clusterNowMs: number, wanted = this.audiences): TokenCheck {
    // A static token and a bootstrap token name no audience, and are good for the API's own.
    const holder =
      this.#keys.staticTokens?.get(token) ??
      (this.#settings.bootstrapTokens ? bootstrapUserOf(token, storage, this.#realNow()) : undefined);
    const ownAudiences = wanted.filter((audience) => this.audiences.includes(audience));
    if (holder && ownAudiences.length > 0) return { user: holder, audiences: ownAudiences };
    const claims = this.#verified(token);
    if (!claims) return { error: "invalid bearer token" };
    const refuse = (why: string) => ({ error: `[invalid bearer token, ${why}]` });
    const stated = [claims.aud ?? []].flat();
    const audiences = wanted.filter((audience) => stated.includes(audience));
    if (audiences.length === 0) {
      const quoted = (list: readonly string[]) => `[${list.map((each) => JSON.stringify(each)).join(" ")}]`;
      return refuse(`token audiences ${quoted(stated)} is invalid for the target audiences ${quoted(wanted)}`);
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
      "credential-id": claims.jti && `JTI=${claims.jti}`,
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

  /** The keys with which others can verify service-account tokens. */
  get verifyingKeys(): readonly VerifyingKey[] {
    const { tokenKey, trustedTokenKeys = [tokenKey] } = this.#keys;
    this.#verifyingKeys ??= trustedTokenKeys.map((pem) => new VerifyingKey(pem));
    return this.#verifyingKeys;
  }

  /** The claims of a service-account token that has a good signature and comes from a known issuer. */
  #verified(token: string): Claims | undefined {
    const payload = this.verifyingKeys.map((key) => key.verified(token)).find(Boolean);
    const claims: Partial<Claims> | undefined = payload && JSON.parse(payload);
    const isKnown = [this.issuer, ...this.#settings.formerIssuers].includes(claims?.iss ?? "");
    return isKnown && claims?.["kubernetes.io"]?.serviceaccount ? (claims as Claims) : undefined;
  }
}
