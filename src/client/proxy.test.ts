import { expect, test } from "vitest";
import { proxyFor } from "./proxy.ts";

test.for([
  ["api.example.com", "", true],
  ["127.0.0.1:6443", "", false],
  ["localhost", "", false],
  ["[::1]", "", false],
  ["api.example.com", "*", false],
  ["api.example.com", "other, EXAMPLE.com", false],
  ["example.com", "example.com", false],
  ["example.com", ".example.com", true],
  ["api.example.com", "*.example.com", false],
  ["notexample.com", "example.com", true],
  ["example.com", "example.com:443", false],
  ["example.com:6443", "example.com:443", true],
  ["192.0.2.7", "192.0.2.0/24", false],
  ["192.0.2.7", "192.0.2.128/25,192.0.2.0/99,2.7", true],
  ["192.0.2.7:6443", "192.0.2.7:6443", false],
  ["[2001:db8::1]", "2001:db8::/32", false],
  ["[2001:db8::1]", "2001:db8:0::1", false],
  ["[2001:db8::1]:1", "[2001:db8::1]:2", true],
])("%s with NO_PROXY=%s is proxied: %s", ([host, NO_PROXY, isProxied]) => {
  const proxy = proxyFor(new URL(`https://${host}`), undefined, { HTTPS_PROXY: "proxy:3128", NO_PROXY });
  expect(proxy?.href).toBe(isProxied ? "http://proxy:3128/" : undefined);
});

test("proxy-url beats the environment, and upper case beats lower", () => {
  const server = new URL("https://example.com");
  const env = { HTTPS_PROXY: "upper", https_proxy: "lower" };
  expect(proxyFor(server, "http://own", { ...env, NO_PROXY: "*" }).host).toBe("own");
  expect(proxyFor(server, undefined, env).host).toBe("upper");
  expect(proxyFor(server, undefined, { https_proxy: "lower" }).host).toBe("lower");
  expect(proxyFor(server, undefined, { ...env, no_proxy: "example.com" })).toBeUndefined();
});
