import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../../test/support/folders.ts";
import { createAuthority } from "../pki/certificates.ts";
import { apiServerFlags } from "./apiserver-flags.ts";
import { identityFromFlags } from "./apiserver-identity.ts";
import { settingsFromFlags } from "./apiserver-settings.ts";
import { parseFlags } from "./flags.ts";

/** In `line`, @ stands for a folder with a key, a certificate and `files`. */
function read(line, files = {}, extras = {}) {
  const folder = scratchFolder();
  for (const [name, text] of Object.entries({ ...createAuthority(), ...files }))
    writeFileSync(join(folder, name), text);
  const needed = `--etcd-servers=http://127.0.0.1:1 --cert-dir=@ --service-account-issuer=a --advertise-address=192.0.2.1
    --service-account-key-file=@/cert --service-account-signing-key-file=@/key`;
  const flags = parseFlags(
    apiServerFlags,
    `${needed} ${line}`.split(/\s+/).map((arg) => arg.replace("@", folder)),
  );
  return { ...settingsFromFlags(flags, extras), ...identityFromFlags(flags) };
}

test.for([
  ["--insecure-port=0", "--insecure-port is not supported"],
  ["--constructor", "--constructor is not supported"],
  ["--audit-webhook-config-file a", "--audit-webhook-config-file is not supported"],
  ["--allow-privileged true", '"true" is not a flag'],
  ["--secure-port", "--secure-port needs a value"],
  ["--secure-port=0", "--secure-port: it takes a whole number from 1"],
  ["--v=high", "--v: it takes a whole number"],
  ["--storage-media-type=x", "--storage-media-type: it takes one of application/json"],
  ["--anonymous-auth=no", '--anonymous-auth: "no" is neither true nor false'],
  ["--event-ttl=5s", "--event-ttl: only 1h is supported"],
  ["--etcd-servers=https://a", "--etcd-servers: only http://"],
  ["--feature-gates=Foo=true", '--feature-gates: Kubernetes 1.34 has no feature gate "Foo"'],
  ["--feature-gates=CSIVolumeHealth=true", "CSIVolumeHealth=true is not supported"],
  ["--feature-gates=AllBeta=false", "AllBeta=false is not supported"],
  ["--feature-gates=WatchList", "write WatchList=true"],
  ["--runtime-config=api/all=true", "--runtime-config: api/all=true is not supported"],
  ["--runtime-config=resource.k8s.io/v1beta2", "resource.k8s.io/v1beta2=true is not supported"],
  ["--runtime-config=apps/v7=true", 'Kubernetes 1.34 has no API "apps/v7"'],
  ["--runtime-config=api/ga=false", "api/ga=false is not supported: the server needs v1"],
  ["--enable-admission-plugins=AlwaysPullImages", "AlwaysPullImages is not supported"],
  ["--disable-admission-plugins=Foo", 'no admission plugin "Foo"'],
  ["--enable-admission-plugins=Priority --disable-admission-plugins=Priority", "both enabled and disabled"],
  ["--authorization-mode=RBAC,Webhook", "--authorization-mode: Webhook is not supported"],
  ["--authorization-mode=RBAC --authorization-mode=RBAC", "named twice"],
  ["--service-cluster-ip-range=fd00::/108", "must match public address family"],
  ["--service-cluster-ip-range=10.0.0.0/30", "--service-cluster-ip-range: "],
  ["--client-ca-file=@/key", /--client-ca-file: .* holds no certificate/],
  ["--service-account-signing-key-file=@/cert", /--service-account-signing-key-file: .* holds no private key/],
  ["--token-auth-file=@/absent", "--token-auth-file: ENOENT"],
  ["--token-auth-file=@/key", "--token-auth-file: line 1 is not"],
  ["--tls-cert-file=@/cert", "need each other"],
])("%s is refused", ([line, message]) => {
  expect(() => read(line)).toThrow(message);
});

test("an IPv6 range is refused only beside nodes", () => {
  const line = "--service-cluster-ip-range=10.0.0.0/24,fd00::/108";
  expect(read(line).simulatesNodes).toBe(false);
  expect(() => read(line, {}, { nodes: 1 })).toThrow("IPv6 is not supported beside");
});

test("flags are read as Go reads them", () => {
  const settings = read(`-v 4 --allow_privileged --event-ttl 60m --authorization-mode Node --authorization-mode=RBAC,
    --enable-admission-plugins NodeRestriction,MutatingAdmissionPolicy --disable-admission-plugins=AlwaysPullImages
    --enable-priority-and-fairness=false --max-requests-inflight 7`);
  expect(settings).toMatchObject({
    allowsPrivileged: true,
    authorizationModes: ["Node", "RBAC"],
    limits: { readsInFlight: 7, writesInFlight: 200 },
  });
  expect([settings, read("")].map(({ admissionPlugins }) => admissionPlugins.has("NodeRestriction"))).toEqual([
    true,
    false,
  ]);
});

test("a file of tokens that a spreadsheet saved is read like a clean one", () => {
  const tokensOf = (tokens) => read("--token-auth-file=@/tokens", { tokens }).staticTokens;
  const clean = tokensOf('a,ann,1,"x,y"\n');
  expect(clean.get("a")).toEqual({ username: "ann", uid: "1", groups: ["x", "y", "system:authenticated"] });
  expect(tokensOf('\ufeff"a","ann",1,"x,y"\r\n\r\n')).toEqual(clean);
});

test("an admission plugin can be named only in the releases that have it", () => {
  const disabling = (name, minor) => read(`--disable-admission-plugins=${name}`, {}, { minor }).admissionPlugins;
  expect(disabling("PodResizeValidator", 36)).not.toContain("PodResizeValidator");
  expect(disabling("JobValidation", 36)).toContain("PodResizeValidator");
  expect(() => disabling("PodResizeValidator", 35)).toThrow(
    "Kubernetes 1.35 has no admission plugin PodResizeValidator",
  );
  expect(() => disabling("JobValidation", 37)).toThrow("Kubernetes 1.37 has no admission plugin JobValidation");
});
