import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { rewriteLink, rewritePage } from "./links.ts";

const base = { prefix: "/proxy", hosts: ["10.42.0.2:80"] };

test.for([
  ["/a?b=/c", "/proxy/a?b=/c"],
  ["http://10.42.0.2:80/a", "/proxy/a"],
  ["/proxy/a", "/proxy/a"],
  ["a/b", "a/b"],
  ["//other.test/a", "//other.test/a"],
  ["mailto:a@other.test", "mailto:a@other.test"],
])("the link %s becomes %s", ([link, expected]) => {
  expect(rewriteLink(link, base)).toBe(expected);
});

test("a page's links are rewritten wherever its chunks end, and its text is not", async () => {
  const page = (prefix) => `<A HREF = '${prefix}/é'>src="/a"</A> 1 < 2 <img data-src="/b" src=${prefix}/c><`;
  const bytes = [...Buffer.from(page(""))].map((byte) => Buffer.of(byte));
  expect(await text(rewritePage(bytes, base))).toBe(page("/proxy"));
});
