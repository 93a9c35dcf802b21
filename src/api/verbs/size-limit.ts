// Upstream's limit on the size of an object comes from etcd. It applies here to every store, so a backup fits them all.

import { StatusError } from "../../model/meta/errors.ts";
import { isDeleting, type KubeObject, keyOf, withMetadata } from "../../model/meta/object.ts";
import { REQUEST_BYTES_MAX, requestBytesOf } from "../../store/upstream-size.ts";
import { type Call, storedResourceOf } from "./call.ts";

/** Upstream's client of etcd refuses to send more than this. */
const MESSAGE_BYTES_MAX = 2 * 2 ** 20;
/** What etcd adds to a message before it measures the request. */
const RAFT_HEADER_BYTES = 14;

/** Returns the object as it can be stored, which may be without its managed fields. Throws if it is too large. */
export async function fitSizeLimit(
  call: Call,
  object: KubeObject,
  previous: KubeObject | undefined,
): Promise<KubeObject> {
  const { kind, request } = call;
  const bytesOf = (version: KubeObject) =>
    requestBytesOf(storedResourceOf(kind), version, !previous && request.verb === "create");
  const bytes = await bytesOf(object);
  if (bytes <= REQUEST_BYTES_MAX) return object;
  // An object that is stored above the limit can still shrink, and lose its finalizers.
  const previousBytes = previous ? await bytesOf(previous) : 0;
  if (previousBytes > REQUEST_BYTES_MAX && (bytes <= previousBytes || isDeleting(object))) return object;
  if (object.metadata.managedFields && request.patch?.type !== "apply") {
    return fitSizeLimit(call, withMetadata(object, { managedFields: undefined }), previous);
  }
  throw tooLargeToStore(call, object, bytes);
}

function tooLargeToStore({ kind, warn }: Call, { metadata }: KubeObject, bytes: number): StatusError {
  const { group, plural } = kind.resource;
  warn(`hint: ${kind.resource.kind} ${keyOf(metadata)} takes ${bytes} bytes, and the limit is ${REQUEST_BYTES_MAX}`);
  const messageBytes = bytes - RAFT_HEADER_BYTES;
  const message =
    messageBytes > MESSAGE_BYTES_MAX
      ? `rpc error: code = ResourceExhausted desc = trying to send message larger than max (${messageBytes} vs. ${MESSAGE_BYTES_MAX})`
      : "etcdserver: request is too large";
  return new StatusError(500, "", message, { name: metadata.name, group: group || undefined, kind: plural });
}
