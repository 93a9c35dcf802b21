// What the API would refuse in a new object, found without a cluster: strict decoding and validation, but no admission.

import type { Clock } from "../model/interfaces/clock.ts";
import { type KubeObject, withMetadata } from "../model/meta/object.ts";
import type { Release } from "../model/release/release.ts";
import { DecodeError, formatPath, type Path } from "../model/schema/decode-error.ts";
import type { JsonObject } from "../model/values/json.ts";
import { dnsSubdomain } from "../model/values/names.ts";
import { privilegedUser } from "./auth/users.ts";
import type { Context } from "./context.ts";
import type { Kind } from "./kind.ts";
import { builtInKindOf } from "./kinds/index.ts";
import { validateMetadata } from "./validation/metadata.ts";
import { Report } from "./validation/report.ts";
import { normalize } from "./verbs/decode.ts";

export interface Fault {
  readonly path: Path;
  readonly message: string;
}

/** Returns the object with the defaults that the API gives it. Throws a `DecodeError` if it cannot be decoded. */
export function defaulted(object: JsonObject, release: Release): JsonObject {
  const kind = builtInKindOf(object, release);
  return kind ? normalize(kind, object, undefined) : object;
}

/** Returns what the API would refuse in a new object. It suits only built-in kinds whose hooks read no other object. */
export async function faultsOf(object: JsonObject, release: Release, clock: Clock): Promise<Fault[]> {
  const kind = builtInKindOf(object, release);
  if (!kind) return [];
  await kind.load?.(clock);
  const unknown: Fault[] = [];
  try {
    const onUnknownField = (path: Path) => {
      const field = formatPath(path);
      unknown.push({ path, message: [`unknown field "${field}"`, kind.hints?.[field]].filter(Boolean).join(": ") });
    };
    const decoded = normalize(kind, object, undefined, { onUnknownField });
    return [...unknown, ...validate(kind, decoded, clock)];
  } catch (error) {
    if (!(error instanceof DecodeError)) throw error;
    return [{ path: error.path, message: `${formatPath(error.path)}: ${error.message}` }];
  }
}

function validate(kind: Kind, decoded: KubeObject, clock: Clock): Fault[] {
  const context = {
    clock,
    release: kind.release,
    request: { user: privilegedUser("wherry") },
    warn: (_: string) => {},
  } as Context;
  const { name, generateName, namespace = "default" } = decoded.metadata;
  const created = withMetadata(Object.assign({}, decoded, { status: undefined }), {
    name: name || (generateName && `${generateName}x`),
    namespace: kind.resource.namespaced ? namespace : undefined,
    uid: "00000000-0000-0000-0000-000000000000",
  });
  const fresh = normalize(kind, created, decoded);
  const object = kind.prepare ? normalize(kind, kind.prepare(fresh, undefined, context), fresh) : fresh;
  const report = Report.under(kind.release);
  validateMetadata(object.metadata, kind.nameFormat ?? dnsSubdomain, report.at("metadata"), undefined);
  kind.validate?.(object, report, undefined, context);
  return report.causes.map(({ path, field, message }) => ({ path, message: `${field}: ${message}` }));
}
