import type { KubeObject } from "../../model/meta/object.ts";
import { apiVersionOf } from "../../model/meta/resource.ts";
import { isJsonObject } from "../../model/values/json.ts";
import type { Operation } from "../kind.ts";
import type { Reply } from "../request.ts";
import { admissionOf, type Call } from "./call.ts";
import { admit } from "./checks.ts";
import { type BodyType, decode, normalize } from "./decode.ts";

/** Webhooks and policies see a connection's options as its object, and may refuse it before it is opened. */
async function admitConnection(call: Call, kind: string, options: object): Promise<void> {
  const given = Object.entries(options).filter(([, value]) => (Array.isArray(value) ? value.length > 0 : value));
  const object = { kind, apiVersion: "v1", metadata: {}, ...Object.fromEntries(given) } as KubeObject;
  const admission = admissionOf(call, "CONNECT", object, undefined, () => object);
  await call.admission.mutate(admission, call);
  await call.admission.validate(admission, call);
}

/** Serves a subresource that has a handler of its own. */
export async function operate(call: Call, operation: Operation): Promise<Reply> {
  const { kind, request, release } = call;
  const { bodySchema, responseKind } = operation;
  if (!bodySchema) {
    const reply = await operation.handle(request.body ?? null, call);
    if (reply.target) await admitConnection(call, responseKind.kind, { ...reply.target.request, type: undefined });
    else if (request.subresource === "proxy")
      await admitConnection(call, responseKind.kind, { path: request.proxyPath });
    return reply;
  }
  const { namespaced, apiVersion: parentVersion } = kind.resource;
  const apiVersion = responseKind.version ? apiVersionOf(responseKind.group, responseKind.version) : parentVersion;
  const resource = { apiVersion, kind: responseKind.kind, namespaced };
  const type: BodyType = { resource, release, schema: release.schemas.struct(bodySchema), defaults: kind.defaults };
  const { body } = request;
  const isFormer =
    isJsonObject(body) && body.apiVersion !== undefined && body.apiVersion === operation.formerApiVersion;
  const object = decode(type, isFormer ? { ...body, apiVersion } : body, undefined, call);
  const admission = admissionOf(call, "CREATE", object, undefined, (changed) => normalize(type, changed, object));
  const admitted = (await call.admission.mutate(admission, call)) ?? object;
  await admit(call, admitted, undefined);
  return operation.handle(admitted, call);
}
