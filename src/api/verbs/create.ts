import { randomSuffix, randomUid } from "../../model/interfaces/random.ts";
import { alreadyExists, StatusError } from "../../model/meta/errors.ts";
import type { Guard } from "../../model/meta/guard.ts";
import { isDeleting, type KubeObject, withMetadata } from "../../model/meta/object.ts";
import { canonicalize } from "../../model/schema/canonical.ts";
import type { Json } from "../../model/values/json.ts";
import { formatTime } from "../../model/values/time.ts";
import { mayBeTooLarge } from "../../store/upstream-size.ts";
import type { Kind } from "../kind.ts";
import type { Reply } from "../request.ts";
import { admissionOf, asReadBack, type Call, storedResourceOf } from "./call.ts";
import { admit, validate } from "./checks.ts";
import { decode, normalize } from "./decode.ts";
import { withOwnership } from "./ownership.ts";
import { parentGuardsFor } from "./parents.ts";
import { fitSizeLimit } from "./size-limit.ts";

const NAME_ATTEMPTS_MAX = 8;
/** The longest prefix of a generated name: a DNS label, less the five random characters. */
const NAME_PREFIX_LENGTH_MAX = 58;

export async function create(call: Call): Promise<Reply> {
  const object = await withOwnership(undeleted(decode(call.kind, call.request.body, undefined, call)), undefined, call);
  if (!call.kind.answer) return { code: 201, body: await insert(call, object) };
  const admitted = await mutate(call, object);
  await admit(call, admitted, undefined);
  return call.kind.answer(admitted, call);
}

/** Drops the deletion timestamp from a new object, so that its creator does not come to own it. */
function undeleted(object: KubeObject): KubeObject {
  if (!isDeleting(object) && object.metadata.deletionGracePeriodSeconds === undefined) return object;
  return withMetadata(object, { deletionTimestamp: undefined, deletionGracePeriodSeconds: undefined });
}

async function mutate(call: Call, object: KubeObject): Promise<KubeObject> {
  const admission = admissionOf(call, "CREATE", object, undefined, (changed) => normalize(call.kind, changed, object));
  return (await call.admission.mutate(admission, call)) ?? object;
}

/** Stores a new object, whether it came by POST, PUT or apply. */
export async function insert(call: Call, proposed: KubeObject): Promise<KubeObject> {
  const { kind, storage } = call;
  const parents = parentGuardsFor(call, proposed);
  const admitted = await mutate(call, proposed);
  for (let attempt = 1; ; attempt++) {
    const object = prepare(call, admitted);
    const created = await tryInsert(call, object, parents);
    if (created) return created;
    if (admitted.metadata.name || attempt === NAME_ATTEMPTS_MAX) {
      const existing = storage.get(storedResourceOf(kind), object.metadata);
      const taken = alreadyExists(kind.resource, object.metadata.name, existing && isDeleting(existing));
      if (!object.metadata.generateName) throw taken;
      const message = `${taken.message}, the server was not able to generate a unique name for the object`;
      throw new StatusError(409, "AlreadyExists", message, { ...taken.details, retryAfterSeconds: 1 });
    }
  }
}

function emptyStatusOf(kind: Kind): Json | undefined {
  const field = kind.schema.fields.get("status");
  return field?.presence === "always" ? canonicalize(undefined, field.schema, { defaulting: kind }) : undefined;
}

function prepare(call: Call, admitted: KubeObject): KubeObject {
  const { kind, random, clock } = call;
  const { name, generateName, generation } = admitted.metadata;
  let object = withMetadata(admitted, {
    name: name || (generateName && generateName.slice(0, NAME_PREFIX_LENGTH_MAX) + randomSuffix(random)),
    selfLink: undefined,
    uid: randomUid(random),
    generation: kind.isNewGeneration ? 1 : generation,
    creationTimestamp: formatTime(clock.now()),
    deletionTimestamp: undefined,
    deletionGracePeriodSeconds: undefined,
  });
  if (kind.subresources?.status && !kind.keepsStatusOnCreate) {
    object = Object.assign(object, { status: emptyStatusOf(kind) });
  }
  return normalize(kind, kind.prepare?.(object, undefined, call) ?? object, admitted);
}

/** Validates, admits and stores a new object. Returns undefined if the name is taken. */
async function tryInsert(call: Call, prepared: KubeObject, parents: readonly Guard[]): Promise<KubeObject | undefined> {
  const { kind, storage, request } = call;
  const reservation = kind.reserve && (await kind.reserve(prepared, undefined, call));
  let stored: KubeObject | undefined;
  try {
    const object = reservation ? normalize(kind, reservation.object, prepared) : prepared;
    validate(call, object);
    await admit(call, object, undefined);
    const resource = storedResourceOf(kind);
    if (request.dryRun) return storage.get(resource, object.metadata) ? undefined : await asReadBack(kind, object);
    if (Number(object.metadata.resourceVersion)) {
      throw new StatusError(500, "", "resourceVersion should not be set on objects to be created");
    }
    const guards = [...parents, ...call.guards, ...(reservation?.guards ?? [])];
    const converted = kind.storedAs ? await kind.storedAs.toStored(object) : object;
    const fitting = mayBeTooLarge(converted) ? await fitSizeLimit(call, converted, undefined) : converted;
    stored = await storage.put(resource, fitting, undefined, request, guards);
  } finally {
    if (reservation && !stored) await reservation.undo();
  }
  if (!stored) return undefined;
  const created = kind.storedAs ? await kind.storedAs.fromStored(stored) : stored;
  if (kind.afterWrite) await kind.afterWrite(created, undefined, call);
  return created;
}
