// The custom objects that say which keys their Secret has, and whose Secret goes when they do.

import { secrets } from "../../model/generated/resources.ts";
import type { JsonObject } from "../../model/values/json.ts";
import { groupOf } from "../../workloads/group-kind.ts";
import { nameOf, namespaceOf, type RootManifest } from "../deployers/root.ts";
import { listAt, objectAt, objectsAt, textAt } from "../fields.ts";
import { type Need, needIdOf } from "./needs.ts";

export interface SecretMaker {
  readonly manifest: RootManifest;
  /** Undefined if the Secret may have any key. */
  readonly keys: readonly string[] | undefined;
}

interface MadeSecret extends Pick<SecretMaker, "keys"> {
  readonly name: string | undefined;
}

const keysAt = (object: JsonObject, ...path: string[]) => Object.keys(objectAt(object, ...path));

function ofSealedSecret(object: JsonObject): MadeSecret | undefined {
  const notes = [
    objectAt(object, "metadata", "annotations"),
    objectAt(object, "spec", "template", "metadata", "annotations"),
  ];
  const isShared = (note: string) => /^sealedsecrets\.bitnami\.com\/(patch|skip-set-owner-references)$/.test(note);
  if (notes.flatMap(Object.keys).some(isShared)) return undefined;
  const keys = [...keysAt(object, "spec", "encryptedData"), ...keysAt(object, "spec", "template", "data")];
  return { name: undefined, keys: keys.length > 0 ? keys : undefined };
}

function ofExternalSecret(object: JsonObject): MadeSecret | undefined {
  const target = objectAt(object, "spec", "target");
  if ((target.creationPolicy ?? "Owner") !== "Owner") return undefined;
  const keys = [
    ...objectsAt(object, "spec", "data").map(({ secretKey }) => String(secretKey)),
    ...keysAt(target, "template", "data"),
  ];
  const hasOthers =
    listAt(object, "spec", "dataFrom").length + listAt(target, "template", "templateFrom").length > 0 ||
    keys.some((key) => key.includes("{"));
  return { name: textAt(target, "name"), keys: hasOthers ? undefined : keys };
}

const readers = new Map([
  ["bitnami.com/SealedSecret", ofSealedSecret],
  ["external-secrets.io/ExternalSecret", ofExternalSecret],
]);

/** The makers among these manifests, by the `needIdOf` of their Secrets. */
export function secretMakersIn(manifests: readonly RootManifest[]): Map<string, SecretMaker> {
  return new Map(
    manifests.flatMap((manifest): [string, SecretMaker][] => {
      const { object } = manifest;
      const made = readers.get(`${groupOf(object)}/${object.kind}`)?.(object);
      if (!made) return [];
      const id = needIdOf({ resource: secrets, name: made.name ?? nameOf(manifest), namespace: namespaceOf(manifest) });
      return [[id, { manifest, keys: made.keys }]];
    }),
  );
}

/** The needs without the keys that their Secrets' makers lack, which a stand-in must then lack too. */
export function withMadeKeysOnly(needs: readonly Need[], manifests: readonly RootManifest[]): Need[] {
  const makers = secretMakersIn(manifests);
  return needs.map((need) => {
    const made = makers.get(needIdOf(need))?.keys;
    return made ? { ...need, keys: need.keys.filter((key) => made.includes(key)) } : need;
  });
}
