// The keys and values that Wherry keeps in etcd. This is a stored format, which docs/several-machines.md describes.

import { randomUUID } from "node:crypto";
import { UserError } from "../../model/meta/errors.ts";
import type { ObjectName } from "../../model/meta/object.ts";
import { type KubeObject, keyOf } from "../../model/meta/object.ts";
import type { ResourceId } from "../../model/meta/resource.ts";
import { parseResourceId } from "../../model/meta/resource.ts";
import { stringifyJson } from "../../model/values/json.ts";
import { parseServedJson } from "../../wire/json.ts";
import type { Entry } from "../store.ts";
import type { KeyRange, TxnOperation } from "./messages.ts";

const FORMAT = 1;

interface Origin {
  readonly format: number;
  /** A random id, which distinguishes this store from one that later replaces it under the same prefix. */
  readonly id: string;
  /** The store's revision when the origin key was written. It is absent while a snapshot is being loaded. */
  readonly revision?: number;
}

export const originText = (revision?: number) => JSON.stringify({ format: FORMAT, id: randomUUID(), revision });

export function parseOrigin(text: string): Origin {
  const origin = (text.startsWith('{"format":') ? JSON.parse(text) : {}) as Partial<Origin>;
  if (!origin.format) throw new UserError("etcd holds something else under Wherry's keys, which is left as it is");
  if (origin.format > FORMAT) {
    throw new UserError(`etcd holds format ${origin.format}, and this Wherry reads up to ${FORMAT}: upgrade Wherry`);
  }
  return origin as Origin;
}

export const parseObject = (text: string) => parseServedJson(text) as KubeObject;

/**
 * Reads the value of the head key. etcd's delete events have no value, so the head holds a deleted object's last state.
 */
export function parseHead(text: string): { writeId: string; lastState: string } {
  const space = text.indexOf(" ");
  return { writeId: text.slice(0, space), lastState: text.slice(space + 1) };
}

/** The range of all keys under a folder. It ends at "0", because that is the character after "/". */
const rangeUnder = (folder: string) => ({ key: `${folder}/`, rangeEnd: `${folder}0` });

export class KeyLayout {
  readonly origin: string;
  /**
   * The key that every write also puts. Its revision is thus the store's, even if other programs write to this etcd.
   */
  readonly head: string;
  readonly everything: Required<KeyRange>;
  readonly objects: Required<KeyRange>;

  constructor(prefix = "/wherry") {
    this.origin = `${prefix}/origin`;
    this.head = `${prefix}/head`;
    this.everything = rangeUnder(prefix);
    this.objects = rangeUnder(`${prefix}/objects`);
  }

  keyOf({ resource, object }: { resource: ResourceId; object: { metadata: ObjectName } }): string {
    return `${this.objects.key}${resource}/${keyOf(object.metadata)}`;
  }

  /** Returns the resource of an object's key, or undefined for any other key. */
  resourceOf(key: string): ResourceId | undefined {
    const { key: start } = this.objects;
    return key.startsWith(start) ? parseResourceId(key.slice(start.length, key.indexOf("/", start.length))) : undefined;
  }

  operationsOf(entry: Entry, writeId: string): TxnOperation[] {
    const key = this.keyOf(entry);
    const value = stringifyJson(entry.object);
    return [
      { put: { key: this.head, value: `${writeId} ${entry.deleted ? value : ""}` } },
      entry.deleted ? { remove: { key } } : { put: { key, value } },
    ];
  }

  /** The operations that create the origin and head keys of a new store. */
  initialOperations(origin: string): TxnOperation[] {
    return [{ put: { key: this.origin, value: origin } }, { put: { key: this.head, value: " " } }];
  }
}
