// Objects that SOPS encrypted. Their deployer decrypts them, so they exist, with values that a plan cannot know.

import { secrets } from "../../model/generated/resources.ts";
import { isJsonObject, type JsonObject, own, without } from "../../model/values/json.ts";
import { isOfResource } from "../../workloads/group-kind.ts";
import type { SourceManifest } from "../deployers/root.ts";
import { objectAt } from "../fields.ts";
import { digestOf } from "./workspace.ts";

export const isCiphertext = (value: unknown) => typeof value === "string" && value.includes("ENC[AES256_GCM,");

/** The stand-in is JSON, which every type of Secret takes, and it changes when the ciphertext does. */
const standInFor = (ciphertext: unknown) => btoa(JSON.stringify({ encrypted: digestOf(ciphertext).slice(0, 16) }));

export function withoutCiphertext(manifest: SourceManifest): SourceManifest {
  if (!isJsonObject(manifest.object.sops)) return manifest;
  const { apiVersion, kind, type } = manifest.object;
  const object = { ...without(manifest.object, "sops"), apiVersion, kind };
  if (!isOfResource(object, secrets)) return { ...manifest, object, isEncrypted: true };
  const values = Object.entries({ ...objectAt(object, "data"), ...objectAt(object, "stringData") });
  const data = Object.fromEntries(values.map(([key, value]) => [key, standInFor(value)]));
  const rest = without(object, "stringData", ...(isCiphertext(type) ? ["type"] : []));
  return { ...manifest, object: { ...rest, apiVersion, kind, data }, isEncrypted: true };
}

/** Against a real cluster, an encrypted value is taken to be the one that is there. */
export function withLiveValues(object: JsonObject, live: JsonObject): JsonObject {
  if (!object.data) return object;
  const values = Object.entries(objectAt(object, "data"));
  const liveData = objectAt(live, "data");
  return { ...object, data: Object.fromEntries(values.map(([key, value]) => [key, own(liveData, key) ?? value])) };
}
