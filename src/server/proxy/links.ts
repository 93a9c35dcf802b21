// Rewrites the links of a proxied page, so that they lead through the proxy too.

export interface LinkBase {
  /** The path of the `proxy` subresource. */
  readonly prefix: string;
  /** The hosts by which the backend may name itself. */
  readonly hosts: readonly string[];
}

/** Text after a `<` is held back until its tag closes, but no more than this. */
const TAG_LENGTH_MAX = 2 ** 16;
const tag = /<[a-z][^<>]*>/gi;
const linkAttribute =
  /(?<=\s)((?:href|src|action|formaction|poster|cite|data|background|longdesc|usemap|codebase|manifest|icon|profile|classid)\s*=\s*["']?)([^\s"'>]+)/gi;

/** A relative link, and one to another host, stays as it is. */
export function rewriteLink(link: string, { prefix, hosts }: LinkBase): string {
  const [, host, path = ""] = /^(?:(?:https?:)?\/\/([^/?#]*))?(.*)$/s.exec(link) ?? [];
  if ((host !== undefined && !hosts.includes(host)) || !path.startsWith("/")) return link;
  return path.startsWith(prefix) ? path : prefix + path;
}

/** Latin-1 keeps every byte as it is, whatever the page's own encoding. */
export async function* rewritePage(page: AsyncIterable<Buffer>, base: LinkBase): AsyncIterable<Buffer> {
  const rewriteTag = (text: string) => text.replace(linkAttribute, (_, name, link) => name + rewriteLink(link, base));
  let held = "";
  for await (const chunk of page) {
    const text = held + chunk.toString("latin1");
    const opening = text.lastIndexOf("<");
    const isOpen = opening > text.lastIndexOf(">") && text.length - opening < TAG_LENGTH_MAX;
    held = isOpen ? text.slice(opening) : "";
    yield Buffer.from(text.slice(0, text.length - held.length).replace(tag, rewriteTag), "latin1");
  }
  if (held) yield Buffer.from(held, "latin1");
}
