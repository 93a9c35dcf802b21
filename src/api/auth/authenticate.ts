import type { User } from "../../model/kinds/accounts.ts";
import { AUTHENTICATED } from "../../model/kinds/accounts.ts";
import { unauthorized } from "../../model/meta/errors.ts";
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
