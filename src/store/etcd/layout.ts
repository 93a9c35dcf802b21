// The keys and values that Wherry keeps in etcd. This is a stored format, which docs/several-machines.md describes.

import { randomUUID } from "node:crypto";
import { UserError } from "../../model/meta/errors.ts";
import type { ObjectName } from "../../model/meta/object.ts";
import { keyOf } from "../../model/meta/object.ts";
import type { ResourceId } from "../../model/meta/resource.ts";
import { parseResourceId } from "../../model/meta/resource.ts";
import type { Entry } from "../store.ts";
import type { KeyRange, KeyValue, TxnOperation } from "./messages.ts";

/** Format 2 adds compressed objects. A store stays at format 1 until it holds one, so old and new servers can share it. */
const FORMAT = 2;

interface StoredOrigin {
  readonly format: number;
  /** A random id, which distinguishes this store from one that later replaces it under the same prefix. */
  readonly id: string;
  /** The store's revision when the origin key was first written. It is absent while a snapshot is being loaded. */
  readonly revision?: number;
  /** etcd's revision of that first write, if an upgrade has since written the key again. */
  readonly modRevision?: number;
}

/** The origin key of a store that is whole. */
export interface Origin {
  /** The key's value, which every write compares. */
  readonly value: Buffer;
  /** What the value becomes in the newest format. Undefined if it has that format. */
  readonly upgradedValue?: Buffer | undefined;
  /** etcd's revision at which the store began, or was restored. */
  readonly modRevision: number;
  /** The store's revision minus etcd's. They differ because a restore sets the store's revision and cannot set etcd's. */
  readonly offset: number;
}

const originValueOf = (origin: StoredOrigin) => Buffer.from(JSON.stringify(origin));

export const newOrigin = (revision?: number) => originValueOf({ format: FORMAT, id: randomUUID(), revision });

/** Returns undefined while a snapshot is being loaded. */
export function originOf({ value, modRevision: writtenAt }: KeyValue): Origin | undefined {
  const { format, id, revision, modRevision = writtenAt } = parseOrigin(value);
  if (!revision) return undefined;
  const upgradedValue = format < FORMAT ? originValueOf({ format: FORMAT, id, revision, modRevision }) : undefined;
  return { value, upgradedValue, modRevision, offset: revision - modRevision };
}

export function parseOrigin(value: Buffer): StoredOrigin {
  const text = value.toString();
  const origin = (text.startsWith('{"format":') ? JSON.parse(text) : {}) as Partial<StoredOrigin>;
  if (!origin.format) throw new UserError("etcd holds something else under Wherry's keys, which is left as it is");
  if (origin.format > FORMAT) {
    throw new UserError(`etcd holds format ${origin.format}, and this Wherry reads up to ${FORMAT}: upgrade Wherry`);
  }
  return origin as StoredOrigin;
}

/**
 * Reads the value of the head key. etcd's delete events have no value, so the head holds a deleted object's last state.
 */
export function parseHead(value: Buffer): { writeId: string; lastState: Buffer } {
  const space = value.indexOf(" ");
  return { writeId: value.toString("utf8", 0, space), lastState: value.subarray(space + 1) };
}

/** The head of a store that no write has changed. */
export const EMPTY_HEAD = Buffer.from(" ");

/** The range of all keys under a folder. It ends at "0", because that is the character after "/". */
const rangeUnder = (folder: string) => ({ key: `${folder}/`, rangeEnd: `${folder}0` });

export class KeyLayout {
  readonly origin: string;
  /**
   * The key that every write also puts, unless etcd is full. Its revision is thus the store's, even if other programs write to this etcd.
   */
  readonly head: string;
  readonly everything: Required<KeyRange>;
  readonly objects: Required<KeyRange>;
  /** The rest of etcd. */
  readonly outside: readonly KeyRange[];

  constructor(prefix = "/wherry") {
    this.origin = `${prefix}/origin`;
    this.head = `${prefix}/head`;
    this.everything = rangeUnder(prefix);
    this.objects = rangeUnder(`${prefix}/objects`);
    // To etcd, a range that ends at "\0" has no end.
    this.outside = [
      { key: "\0", rangeEnd: this.everything.key },
      { key: this.everything.rangeEnd, rangeEnd: "\0" },
    ];
  }

  keyOf({ resource, object }: { resource: ResourceId; object: { metadata: ObjectName } }): string {
    return `${this.objects.key}${resource}/${keyOf(object.metadata)}`;
  }

  /** Returns the resource of an object's key, or undefined for any other key. */
  resourceOf(key: string): ResourceId | undefined {
    const { key: start } = this.objects;
    return key.startsWith(start) ? parseResourceId(key.slice(start.length, key.indexOf("/", start.length))) : undefined;
  }

  /** `value` is the entry's object, encoded. */
  operationsOf(entry: Entry, value: Buffer, writeId: string): TxnOperation[] {
    const key = this.keyOf(entry);
    const id = Buffer.from(`${writeId} `);
    return entry.deleted
      ? [{ put: { key: this.head, value: Buffer.concat([id, value]) } }, { remove: { key } }]
      : [{ put: { key: this.head, value: id } }, { put: { key, value } }];
  }

  /** The operations that create the origin and head keys of a new store. */
  initialOperations(origin: Buffer): TxnOperation[] {
    return [{ put: { key: this.origin, value: origin } }, { put: { key: this.head, value: EMPTY_HEAD } }];
  }
}
