import { unauthorized } from "../../model/errors.ts";
import type { User } from "../request.ts";
import { anonymous } from "./users.ts";

export interface Credentials {
  /** The subject of a client certificate that the cluster's CA signed. */
  readonly certificate?: { readonly commonName: string; readonly organizations: readonly string[] } | "invalid";
  readonly bearerToken?: string;
}

export function authenticate({ certificate, bearerToken }: Credentials): User {
  if (typeof certificate === "object") {
    return { username: certificate.commonName, groups: [...certificate.organizations, "system:authenticated"] };
  }
  if (certificate || bearerToken) throw unauthorized();
  return anonymous;
}
