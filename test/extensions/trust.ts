// Which servers' certificates are trusted under which CA bundles.
import "reflect-metadata";
import { KeyObject } from "node:crypto";
import * as x509 from "@peculiar/x509";
import { configMaps, validatingWebhookConfigurations } from "../../src/model/generated/resources.ts";
import { pemOf } from "../../src/pki/certificates.ts";
import { instance, NAMESPACE, reviewed, startServer } from "./support.ts";

const DAY_MS = 86_400_000;
const algorithm = { name: "ECDSA", namedCurve: "P-256" };
const isCa = (pathLength?) => new x509.BasicConstraintsExtension(true, pathLength, true);
const maySign = new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign);
const named = (type, value) => new x509.SubjectAlternativeNameExtension([{ type, value }]);
const loopback = named("ip", "127.0.0.1");

async function issue(name, issuer, extensions, { days = 1, hash = "SHA-256" } = {}) {
  const keys = await crypto.subtle.generateKey(algorithm, true, ["sign", "verify"]);
  const certificate = await x509.X509CertificateGenerator.create({
    subject: `CN=${name}`,
    issuer: `CN=${issuer?.name ?? name}`,
    notBefore: new Date(Date.now() - 2 * DAY_MS),
    notAfter: new Date(Date.now() + days * DAY_MS),
    signingAlgorithm: { ...algorithm, hash },
    publicKey: keys.publicKey,
    signingKey: (issuer?.keys ?? keys).privateKey,
    extensions,
  });
  return { name, keys, pem: `${certificate.toString("pem")}\n` };
}

/** For each case: the bundle, the chain that the server presents, and the host that is called. */
async function cases() {
  const root = await issue("root", undefined, [isCa(), maySign]);
  const middle = await issue("middle", root, [isCa(), maySign]);
  const leaf = await issue("leaf", middle, [loopback]);
  const own = await issue("own", undefined, [loopback]);
  const under = async (issuer) => [issuer.pem, [await issue("below", issuer, [loopback])]];
  const byName = async (...extensions) => [root.pem, [await issue("localhost", root, extensions)], "localhost"];
  const last = await issue("last", undefined, [isCa(0), maySign]);
  const beyond = await issue("beyond", last, [isCa(), maySign]);
  const expired = await issue("expired", root, [loopback], { days: -1 });
  const damaged = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";
  const clientsOnly = new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.clientAuth]);
  return {
    root: [root.pem, [leaf, middle]],
    "root-without-the-intermediate": [root.pem, [leaf]],
    intermediate: [middle.pem, [leaf]],
    "intermediate-of-a-full-chain": [middle.pem, [leaf, middle, root]],
    "other-intermediate": [(await issue("middle", root, [isCa(), maySign])).pem, [leaf, middle, root]],
    "expired-intermediate": await under(await issue("old", root, [isCa(), maySign], { days: -1 })),
    leaf: [leaf.pem, [leaf]],
    "leaf-of-a-full-chain": [leaf.pem, [leaf, middle, root]],
    "other-leaf": [(await issue("leaf", middle, [loopback])).pem, [leaf, middle, root]],
    "expired-leaf": [expired.pem, [expired]],
    "leaf-for-another-host": [leaf.pem, [leaf], "localhost"],
    "self-signed": [own.pem, [own]],
    "signed-by-a-leaf": await under(leaf),
    "signed-without-the-ca-constraint": await under(await issue("loose", undefined, [maySign])),
    "path-too-long": [last.pem, [await issue("far", beyond, [loopback]), beyond]],
    "for-clients": [root.pem, [await issue("client", root, [loopback, clientsOnly])]],
    sha1: [root.pem, [await issue("weak", root, [loopback], { hash: "SHA-1" })]],
    "dns-name": await byName(named("dns", "LocalHost")),
    "common-name": await byName(),
    "common-name-beside-an-address": await byName(loopback),
    "part-wildcard": await byName(named("dns", "local*")),
    "after-a-damaged-block": [damaged + middle.pem, [leaf]],
    "only-a-damaged-block": [damaged, [leaf, middle, root]],
    "comments-and-crlf": [`# ours\n${own.pem}\n# theirs\n${middle.pem}`.replaceAll("\n", "\r\n"), [leaf]],
    "trusted-certificate-block": [middle.pem.replaceAll("CERTIFICATE", "TRUSTED CERTIFICATE"), [leaf]],
    "not-pem": ["nothing", [leaf, middle, root]],
  };
}

export async function ask({ client, note, install, settle }) {
  const all = Object.entries(await cases());
  const webhooks = [];
  for (const [label, [bundle, chain, host = "127.0.0.1"]] of all) {
    const tls = { cert: chain.map(({ pem }) => pem).join(""), key: pemOf(KeyObject.from(chain[0].keys.privateKey)) };
    // The server's own OpenSSL would refuse to present a weak signature.
    const options = { ...tls, ciphers: "DEFAULT@SECLEVEL=0" };
    const { port } = await startServer((_, review) => reviewed(review, { allowed: false }), [], options);
    webhooks.push({
      name: `${label}.example.com`,
      clientConfig: { url: `https://${host}:${port}`, caBundle: btoa(bundle) },
      failurePolicy: "Ignore",
      sideEffects: "None",
      admissionReviewVersions: ["v1"],
      objectSelector: { matchLabels: { trust: label } },
      rules: [{ operations: ["CREATE"], apiGroups: [""], apiVersions: ["v1"], resources: ["configmaps"] }],
    });
  }
  await install(validatingWebhookConfigurations, { metadata: { name: `${NAMESPACE}-trust` }, webhooks });
  await settle();
  for (const [label] of all) {
    const draft = instance(configMaps, label, { metadata: { labels: { trust: label } } });
    const outcome = client.create(configMaps, draft, { dryRun: true }).then(
      () => "not trusted",
      ({ message }) => (message.includes("denied the request") ? "trusted" : message),
    );
    note(label, await outcome);
  }
}
