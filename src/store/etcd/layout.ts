// What is kept under which key. This is a stored format: docs/several-machines.md describes it.

import { randomUUID } from "node:crypto";
import { UserError } from "../../model/meta/errors.ts";
import { type KubeObject, keyOf } from "../../model/meta/object.ts";
import type { ResourceId } from "../../model/meta/resource.ts";
import { parseResourceId } from "../../model/meta/resource.ts";
import { stringifyJson } from "../../model/values/json.ts";
import { parseServedJson } from "../../wire/json.ts";
import type { Entry } from "../store.ts";
import type { KeyRange, Operation } from "./messages.ts";

const FORMAT = 1;

interface Origin {
  readonly format: number;
  /** Tells this store from any that takes its place. */
  readonly id: string;
  /** The store's revision when this was written. Absent until a snapshot that is being loaded is whole. */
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

/** A deletion leaves no value of its own, so the head carries the object's last state. */
export function parseHead(text: string): { writeId: string; lastState: string } {
  const space = text.indexOf(" ");
  return { writeId: text.slice(0, space), lastState: text.slice(space + 1) };
}

/** "0" comes next after "/". */
const rangeUnder = (folder: string) => ({ key: `${folder}/`, rangeEnd: `${folder}0` });

export class Layout {
  readonly origin: string;
  /** Put by every write, so that its revision is the store's whatever else uses this etcd. */
  readonly head: string;
  readonly everything: Required<KeyRange>;
  readonly objects: Required<KeyRange>;

  constructor(prefix = "/wherry") {
    this.origin = `${prefix}/origin`;
    this.head = `${prefix}/head`;
    this.everything = rangeUnder(prefix);
    this.objects = rangeUnder(`${prefix}/objects`);
  }

  keyOf({ resource, object }: Omit<Entry, "deleted">): string {
    return `${this.objects.key}${resource}/${keyOf(object.metadata)}`;
  }

  /** Undefined if the key is no object's. */
  resourceOf(key: string): ResourceId | undefined {
    const { key: start } = this.objects;
    return key.startsWith(start) ? parseResourceId(key.slice(start.length, key.indexOf("/", start.length))) : undefined;
  }

  operationsOf(entry: Entry, writeId: string): Operation[] {
    const key = this.keyOf(entry);
    const value = stringifyJson(entry.object);
    return [
      { put: { key: this.head, value: `${writeId} ${entry.deleted ? value : ""}` } },
      entry.deleted ? { remove: { key } } : { put: { key, value } },
    ];
  }

  /** Begins a store. */
  founding(origin: string): Operation[] {
    return [{ put: { key: this.origin, value: origin } }, { put: { key: this.head, value: " " } }];
  }
}
