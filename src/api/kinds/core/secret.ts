import { createSecureContext } from "node:tls";
import { secrets } from "../../../model/generated/resources.ts";
import type { Secret } from "../../../model/generated/types.ts";
import { isJsonObject } from "../../../model/values/json.ts";
import { ageColumn, nameColumn } from "../../columns.ts";
import { defineKind } from "../../kind.ts";
import { dataKey } from "../../validation/formats.ts";
import type { Report } from "../../validation/report.ts";
import { withChanges } from "../defaults.ts";
import { DATA_BYTES_MAX, validateFrozen } from "./config-map.ts";

const ACCOUNT_NAME = "kubernetes.io/service-account.name";

const decode = (encoded = "") => Buffer.from(encoded, "base64").toString();

function defaultSecret(secret: Secret): Secret {
  const { type = "Opaque", stringData } = secret;
  if (!stringData) return withChanges(secret, { type });
  const encoded = Object.entries(stringData).map(([key, text]) => [key, Buffer.from(text).toString("base64")]);
  return { ...secret, type, data: { ...secret.data, ...Object.fromEntries(encoded) }, stringData: undefined };
}

function holdsJsonObject(encoded: string): boolean {
  try {
    return isJsonObject(JSON.parse(decode(encoded)) ?? {});
  } catch {
    return false;
  }
}

function validateForType({ type, data = {}, metadata }: Secret, root: Report): void {
  const at = root.at("data");
  const requireKeys = (...keys: string[]) => {
    for (const key of keys) if (data[key] === undefined) at.key(key).required();
  };
  switch (type) {
    case "kubernetes.io/service-account-token":
      if (!metadata.annotations?.[ACCOUNT_NAME]) root.at("metadata.annotations").key(ACCOUNT_NAME).required();
      break;
    case "kubernetes.io/dockercfg":
    case "kubernetes.io/dockerconfigjson": {
      const key = type.replace("kubernetes.io/", ".");
      if (data[key] === undefined) at.key(key).required();
      else if (!holdsJsonObject(data[key])) at.key(key).invalid("<secret contents redacted>", "must be a JSON object");
      break;
    }
    case "kubernetes.io/basic-auth":
      if (data.username === undefined && data.password === undefined) requireKeys("username", "password");
      break;
    case "kubernetes.io/ssh-auth":
      if (!data["ssh-privatekey"]) at.key("ssh-privatekey").required();
      break;
    case "kubernetes.io/tls":
      requireKeys("tls.crt", "tls.key");
  }
}

function keyPairWarnings({ type, data = {} }: Secret): string[] {
  if (type !== "kubernetes.io/tls") return [];
  const cert = decode(data["tls.crt"]);
  const key = decode(data["tls.key"]);
  if (!cert.includes("-----BEGIN ")) return ["tls: failed to find any PEM data in certificate input"];
  if (!key.includes("-----BEGIN ")) return ["tls: failed to find any PEM data in key input"];
  try {
    createSecureContext({ cert, key, ciphers: "DEFAULT@SECLEVEL=0" });
    return [];
  } catch (error) {
    const isMismatch = (error as NodeJS.ErrnoException).code === "ERR_OSSL_X509_KEY_VALUES_MISMATCH";
    return [
      isMismatch ? "tls: private key does not match public key" : "tls: failed to parse the certificate or its key",
    ];
  }
}

export const secretKind = defineKind<Secret>({
  resource: secrets,
  defaults: { Secret: defaultSecret },
  validate(next, at, previous) {
    if (previous) at.immutableFields(next, previous, "type");
    validateFrozen(next, previous, ["data"], at);
    let bytes = 0;
    for (const [key, encoded] of Object.entries(next.data ?? {})) {
      at.at("data").key(key).format(key, dataKey);
      bytes += Buffer.byteLength(encoded, "base64");
    }
    if (bytes > DATA_BYTES_MAX) at.at("data").tooLong(DATA_BYTES_MAX);
    validateForType(next, at);
  },
  warnings: keyPairWarnings,
  hints: { spec: "a Secret has no spec; data and stringData go at the top level" },
  selectableFields: { type: ({ type }) => type },
  columns: [
    nameColumn,
    { name: "Type", cell: ({ type = "" }) => type },
    { name: "Data", cell: ({ data = {} }) => Object.keys(data).length },
    ageColumn,
  ],
});
