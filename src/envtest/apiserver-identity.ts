import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { isIPv4 } from "node:net";
import { join } from "node:path";
import tls from "node:tls";
import { UserError } from "../model/meta/errors.ts";
import { createAuthority, issueServerCertificate, type KeyPair } from "../pki/certificates.ts";
import type { Identity } from "../pki/identity.ts";
import { SigningKey, VerifyingKey } from "../pki/jwt.ts";
import type { ApiServerFlags } from "./apiserver-flags.ts";
import { underFlag } from "./flags.ts";
import { parseTokenFile } from "./token-file.ts";

/** Unlike Node's own reading of UTF-8, this drops a byte order mark. */
const readText = (path: string) => new TextDecoder().decode(readFileSync(path));

/** The blocks of a PEM file whose label ends as `label` does. There must be one. */
function readBlocks(path: string, label: string): string[] {
  const blocks = readText(path).match(new RegExp(`-----BEGIN [A-Z ]*(${label})-----[^]*?-----END [A-Z ]+-----`, "g"));
  if (!blocks) throw new UserError(`${path} holds no ${label.toLowerCase().replace("|", " or ")} in PEM`);
  return blocks.map((block) => `${block}\n`);
}

const readCertificates = (path: string) => readBlocks(path, "CERTIFICATE").join("");
const readPrivateKey = (path: string) => readBlocks(path, "PRIVATE KEY").join("");

/** As upstream, it makes a certificate in `--cert-dir` if there is none. */
function servingKeysOf(flags: ApiServerFlags, authority: KeyPair): KeyPair {
  const { "tls-cert-file": certFile, "tls-private-key-file": keyFile, "cert-dir": folder } = flags;
  if (certFile && keyFile) {
    return {
      cert: underFlag("tls-cert-file", () => readCertificates(certFile)),
      key: underFlag("tls-private-key-file", () => readPrivateKey(keyFile)),
    };
  }
  if (certFile || keyFile) throw new UserError("--tls-cert-file and --tls-private-key-file need each other");
  const certPath = join(folder, "apiserver.crt");
  const keyPath = join(folder, "apiserver.key");
  return underFlag("cert-dir", () => {
    if (!existsSync(certPath) && !existsSync(keyPath)) {
      const addresses = [flags["bind-address"], flags["advertise-address"] ?? ""].filter(isIPv4);
      const { cert, key } = issueServerCertificate(authority, ["localhost", "127.0.0.1", ...addresses]);
      mkdirSync(folder, { recursive: true });
      writeFileSync(keyPath, key, { mode: 0o600 });
      writeFileSync(certPath, cert + authority.cert);
    }
    return { cert: readCertificates(certPath), key: readPrivateKey(keyPath) };
  });
}

/** As Go does, it heeds SSL_CERT_FILE, which the script that starts this program has set aside. */
function readSystemCAs(): string {
  const path = process.env.WHERRY_SSL_CERT_FILE || "/etc/ssl/certs/ca-certificates.crt";
  return existsSync(path) ? readText(path) : tls.rootCertificates.join("\n");
}

export function identityFromFlags(flags: ApiServerFlags): Identity {
  const { "client-ca-file": caFile, "token-auth-file": tokenFile } = flags;
  const signer = createAuthority();
  const serving = servingKeysOf(flags, signer);
  const tokenKey = underFlag("service-account-signing-key-file", () =>
    readPrivateKey(flags["service-account-signing-key-file"]),
  );
  const trustedTokenKeys = underFlag("service-account-key-file", () =>
    flags["service-account-key-file"].flatMap((path) => readBlocks(path, "KEY|CERTIFICATE")),
  );
  // The keys are not used until a token is, which would be too late to name the flag.
  underFlag("service-account-signing-key-file", () => new SigningKey(tokenKey));
  underFlag("service-account-key-file", () => trustedTokenKeys.map((pem) => new VerifyingKey(pem)));
  return {
    serving: { caBundle: serving.cert, keyPairFor: () => serving },
    clientCAs: caFile ? underFlag("client-ca-file", () => readCertificates(caFile)) : "",
    tokenKey,
    trustedTokenKeys,
    staticTokens: tokenFile ? underFlag("token-auth-file", () => parseTokenFile(readText(tokenFile))) : undefined,
    systemCAs: readSystemCAs,
    signer,
  };
}
