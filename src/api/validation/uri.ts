// URIs as Go reads them, which unlike `URL` rewrites nothing and takes an absolute path alone.

export interface Uri {
  readonly scheme: string;
  readonly user: string | undefined;
  /** The host, with its port. */
  readonly host: string;
  readonly path: string;
  readonly query: string;
  readonly fragment: string;
}

const parts = /^(?:([a-z][a-z0-9+.-]*):(?:\/\/([^/?#]*))?)?([^?#]*)(?:\?([^#]*))?(?:#(.*))?$/is;
const hostSyntax = /^(?:\[[^\]\s]*\]|[^\s:[\\^`{|}]*)(?::\d*)?$/;

export function parseUri(text: string): Uri | undefined {
  const [, scheme = "", authority = "", path = "", query = "", fragment = ""] = parts.exec(text) ?? [];
  const at = authority.lastIndexOf("@");
  const host = authority.slice(at + 1);
  if (/\p{Cc}/u.test(text) || !hostSyntax.test(host) || /%(?![\da-f]{2})/i.test(authority + path)) return undefined;
  const user = at < 0 ? undefined : authority.slice(0, at);
  return { scheme: scheme.toLowerCase(), user, host, path, query, fragment };
}

/** Parses an absolute URI or an absolute path, and returns undefined for anything else. */
export function parseRequestUri(text: string): Uri | undefined {
  const uri = parseUri(text);
  return uri?.scheme || uri?.path.startsWith("/") ? uri : undefined;
}
