import { unescape as unescapeKey } from "node:querystring";
import type { Credentials } from "../api/auth/authenticate.ts";
import type { HttpRequest } from "./http.ts";

const PREFIX = "impersonate-";

function impersonationOf({ rawHeaders }: HttpRequest): Credentials["impersonation"] {
  // A group's name may hold a comma, so repeated headers must not be joined.
  const asked = rawHeaders.flatMap((name, index) =>
    index % 2 === 0 && name.toLowerCase().startsWith(PREFIX)
      ? {
          part: name.toLowerCase().slice(PREFIX.length),
          value: Buffer.from(rawHeaders[index + 1] ?? "", "latin1").toString(),
        }
      : [],
  );
  if (asked.length === 0) return undefined;
  const valuesOf = (wanted: string) => asked.filter(({ part }) => part === wanted).map(({ value }) => value);
  const extraParts = asked.map(({ part }) => part).filter((part) => part.startsWith("extra-"));
  const extra = extraParts.map((part) => [unescapeKey(part.slice("extra-".length)), valuesOf(part)]);
  return {
    username: valuesOf("user")[0],
    uid: valuesOf("uid")[0],
    groups: valuesOf("group"),
    extra: extra.length > 0 ? Object.fromEntries(extra) : undefined,
  };
}

export function credentialsOf(http: HttpRequest): Credentials {
  const bearerToken = /^bearer +(\S+)/i.exec(http.headers.authorization ?? "")?.[1];
  return { certificate: http.certificate, bearerToken, impersonation: impersonationOf(http) };
}
