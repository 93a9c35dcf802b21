import { isJsonObject } from "../../model/json.ts";
import { apiVersionOf } from "../../model/resource.ts";
import { structSchema } from "../../model/schema.ts";
import { admitMutating } from "../admission/plugin.ts";
import type { Operation } from "../kind.ts";
import type { Reply } from "../request.ts";
import { admissionOf, type Call } from "./call.ts";
import { admit } from "./checks.ts";
import { type BodyType, decode, normalize } from "./decode.ts";

/** Serves a subresource that has a handler of its own. */
export async function operate(call: Call, operation: Operation): Promise<Reply> {
  const { kind, request } = call;
  const { bodySchema, responseKind } = operation;
  if (!bodySchema) return operation.handle(request.body ?? null, call);
  const { namespaced, apiVersion: parentVersion } = kind.resource;
  const apiVersion = responseKind.version ? apiVersionOf(responseKind.group, responseKind.version) : parentVersion;
  const resource = { apiVersion, kind: responseKind.kind, namespaced };
  const type: BodyType = { resource, schema: structSchema(bodySchema), defaults: kind.defaults };
  const { body } = request;
  const isFormer =
    isJsonObject(body) && body.apiVersion !== undefined && body.apiVersion === operation.formerApiVersion;
  const object = decode(type, isFormer ? { ...body, apiVersion } : body, undefined, call);
  const admission = admissionOf(call, "CREATE", object, undefined, (changed) => normalize(type, changed, object));
  const admitted = (await admitMutating(call.admission, admission, call)) ?? object;
  await admit(call, admitted, undefined);
  return operation.handle(admitted, call);
}
