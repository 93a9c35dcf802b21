// The part of etcd's v3 API that the store uses. etcd's keys are bytes, but Wherry's are always UTF-8 text.
import { codecOf } from "../../wire/protobuf/tables.ts";

export interface KeyValue {
  readonly key: string;
  readonly modRevision: number;
  readonly value: Buffer;
}

export interface KeyRange {
  readonly key: string;
  readonly rangeEnd?: string;
}

/** A condition of a transaction: the key was last written at that revision (0 if it is absent), or has that value. */
export type Comparison = { readonly key: string } & (
  | { readonly target: "MOD"; readonly modRevision: number }
  | { readonly target: "VALUE"; readonly value: Buffer }
);

export type Put = { readonly put: { readonly key: string; readonly value: Buffer } };
export type TxnOperation = Put | { readonly remove: KeyRange };

export interface KeyEvent {
  readonly type: "PUT" | "DELETE";
  readonly kv: KeyValue;
}

export interface WatchResponse {
  readonly canceled: boolean;
  readonly compactRevision: number;
  readonly cancelReason: string;
  readonly events: readonly KeyEvent[];
}

type WithHeader = { readonly header: { readonly revision: number } };

export interface EtcdCalls {
  Range: [
    KeyRange & { limit?: number; revision?: number; keysOnly?: boolean; countOnly?: boolean },
    WithHeader & { kvs: KeyValue[]; more: boolean; count: number },
  ];
  Txn: [{ compare: readonly Comparison[]; success: readonly TxnOperation[] }, WithHeader & { succeeded: boolean }];
  DeleteRange: [KeyRange, WithHeader & { deleted: number }];
  Compact: [{ revision: number }, WithHeader];
  Status: [Record<string, never>, { dbSize: number; errors: string[] }];
}

// biome-ignore format: a message to a line
export const { encode, decode } = codecOf(
  {
    Header: [["revision", 3, "int"]],
    KeyValue: [["key", 1, "string"], ["modRevision", 3, "int"], ["value", 5, "bytes"]],
    RangeRequest: [["key", 1, "string"], ["rangeEnd", 2, "string"], ["limit", 3, "int"], ["revision", 4, "int"], ["keysOnly", 8, "bool"], ["countOnly", 9, "bool"]],
    RangeResponse: [["header", 1, "Header"], ["kvs", 2, "KeyValue", "list"], ["more", 3, "bool"], ["count", 4, "int"]],
    DeleteRangeRequest: [["key", 1, "string"], ["rangeEnd", 2, "string"]],
    DeleteRangeResponse: [["header", 1, "Header"], ["deleted", 2, "int"]],
    Comparison: [["target", 2, "Target"], ["key", 3, "string"], ["modRevision", 6, "int"], ["value", 7, "bytes"]],
    Put: [["key", 1, "string"], ["value", 2, "bytes"]],
    Operation: [["put", 2, "Put"], ["remove", 3, "DeleteRangeRequest"]],
    TxnRequest: [["compare", 1, "Comparison", "list"], ["success", 2, "Operation", "list"]],
    TxnResponse: [["header", 1, "Header"], ["succeeded", 2, "bool"]],
    CompactRequest: [["revision", 1, "int"]],
    CompactResponse: [["header", 1, "Header"]],
    StatusRequest: [],
    StatusResponse: [["dbSize", 3, "int"], ["errors", 8, "string", "list"]],
    WatchCreation: [["key", 1, "string"], ["rangeEnd", 2, "string"], ["startRevision", 3, "int"]],
    WatchRequest: [["create", 1, "WatchCreation"]],
    KeyEvent: [["type", 1, "EventType"], ["kv", 2, "KeyValue"]],
    WatchResponse: [["canceled", 4, "bool"], ["compactRevision", 5, "int"], ["cancelReason", 6, "string"], ["events", 11, "KeyEvent", "list"]],
  },
  { Target: { MOD: 2, VALUE: 3 }, EventType: { PUT: 0, DELETE: 1 } },
);
