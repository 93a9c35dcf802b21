import type { User } from "../../model/kinds/accounts.ts";
import { AUTHENTICATED, serviceAccountGroups, serviceAccountOf } from "../../model/kinds/accounts.ts";
import { StatusError, unauthorized } from "../../model/meta/errors.ts";
import type { Authorizer } from "./authorizer.ts";
import type { TokenCheck } from "./tokens.ts";
import { anonymous } from "./users.ts";

/** A certificate that a trusted CA signed. */
export interface ClientCertificate {
  readonly commonName: string;
  readonly organizations: readonly string[];
  /** The SHA-256 digest of the certificate, in hexadecimal. */
  readonly fingerprint: string;
}

export interface Credentials {
  readonly certificate?: ClientCertificate | "invalid";
  readonly bearerToken?: string;
  /** Whom the sender wants to act as. */
  readonly impersonation?: Partial<User>;
}

export function authenticate(
  { certificate, bearerToken }: Credentials,
  checkToken: (token: string) => TokenCheck,
  anonymousAuth: boolean,
): User {
  if (typeof certificate === "object") {
    const { commonName, organizations, fingerprint } = certificate;
    const extra = { "authentication.kubernetes.io/credential-id": [`X509SHA256=${fingerprint}`] };
    return { username: commonName, groups: [...organizations, AUTHENTICATED], extra };
  }
  const check = bearerToken ? checkToken(bearerToken) : undefined;
  if (check && "user" in check) return check.user;
  // Bad credentials are refused, and never taken for none.
  if (certificate || bearerToken || !anonymousAuth) throw unauthorized();
  return anonymous;
}

/** Gives the user that `user` asks to act as, or throws a 403. */
export function impersonate(
  authorizer: Authorizer,
  user: User,
  { username, uid, groups = [], extra }: Partial<User>,
): User {
  if (!username) throw new StatusError(500, "", "groups, a uid or extras cannot be impersonated without a user");
  const permit = (
    group: string,
    plural: string,
    name: string,
    more: { namespace?: string; subresource?: string } = {},
  ) => authorizer.require({ user, verb: "impersonate", group, plural, name, ...more });
  const account = serviceAccountOf(username);
  if (account) permit("", "serviceaccounts", account.name, { namespace: account.namespace });
  else permit("", "users", username);
  for (const group of groups) permit("", "groups", group);
  for (const [key, values] of Object.entries(extra ?? {})) {
    for (const value of values) permit("authentication.k8s.io", "userextras", value, { subresource: key });
  }
  if (uid) permit("authentication.k8s.io", "uids", uid);

  const stated = groups.length === 0 && account ? serviceAccountGroups(account.namespace) : groups;
  const isAnonymous = username === anonymous.username || stated.some((group) => anonymous.groups.includes(group));
  return {
    username,
    uid,
    groups: [...new Set([...stated, ...(isAnonymous ? anonymous.groups : [AUTHENTICATED])])],
    extra,
  };
}
