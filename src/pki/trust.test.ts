// Chains are compared with upstream's verdicts in test/extensions/trust.ts, which can use no host but loopback.
import { X509Certificate } from "node:crypto";
import { expect, test } from "vitest";
import { createAuthority, issueServerCertificate } from "./certificates.ts";
import { serverTrust } from "./trust.ts";

const authority = createAuthority();

test.each([
  ["*.ops.svc", "hook.ops.svc", true],
  ["*.svc", "ops.svc", true],
  ["hook.ops.svc", "HOOK.ops.svc.", true],
  ["10.0.0.1", "10.0.0.1", true],
  ["10.0.0.1", "10.0.0.2", false],
  ["*.0.0.1", "10.0.0.1", false],
  ["*.svc", "hook.ops.svc", false],
  ["*.ops.svc", "ops.svc", false],
  ["h*.ops.svc", "hook.ops.svc", false],
  ["hook.*.svc", "hook.ops.svc", false],
  ["other, DNS:hook.ops.svc, DNS:more", "hook.ops.svc", false],
])("a certificate for %s serves %s: %s", (name, host, isTrusted) => {
  const certificate = new X509Certificate(issueServerCertificate(authority, [name]).cert).toLegacyObject();
  expect(serverTrust(authority.cert).checkServerIdentity(host, certificate) === undefined).toBe(isTrusted);
});

test("a bundle with no certificate is refused, and an empty one means the system's CAs", () => {
  expect(() => serverTrust(authority.key)).toThrow("holds no PEM certificate");
  expect(serverTrust("").ca).toBeUndefined();
});
