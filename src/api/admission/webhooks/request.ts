import { namespaces } from "../../../model/generated/resources.ts";
import type { KubeObject } from "../../../model/meta/object.ts";
import { parseApiVersion, type Resource } from "../../../model/meta/resource.ts";
import type { JsonObject } from "../../../model/values/json.ts";
import type { Context } from "../../context.ts";
import type { Admission } from "../plugin.ts";
import { convert } from "./matching.ts";

const optionKinds = { CREATE: "CreateOptions", UPDATE: "UpdateOptions", DELETE: "DeleteOptions", CONNECT: undefined };

function optionsOf({ operation }: Admission, { request }: Context): JsonObject | null {
  const { dryRun, fieldManager, fieldValidation, deleteOptions, query } = request;
  const kind = optionKinds[operation];
  // The field manager is an option only if the client gave it, and not if it was taken from the user agent.
  const given = { fieldManager: query?.has("fieldManager") === false ? undefined : fieldManager, fieldValidation };
  const options = operation === "DELETE" ? deleteOptions : given;
  return kind ? { ...options, kind, apiVersion: "meta.k8s.io/v1", dryRun: dryRun ? ["All"] : undefined } : null;
}

function kindOf(object: KubeObject | undefined, fallback: Resource) {
  const { apiVersion, kind } = object ?? fallback;
  return { ...parseApiVersion(apiVersion), kind };
}

const nameOf = ({ group, version, plural }: Resource) => ({ group, version, resource: plural });

/** An `AdmissionRequest`, with its objects in the version that the rules matched. */
export async function admissionRequestOf(admission: Admission, matched: Resource, context: Context) {
  const { resource, subresource, operation, name } = admission;
  const { username, uid, groups, extra } = context.request.user;
  const [object, oldObject] = await Promise.all(
    [admission.object, admission.previous].map((each) => each && convert(each, resource, matched, context)),
  );
  return {
    kind: kindOf(object ?? oldObject, matched),
    resource: nameOf(matched),
    subResource: subresource,
    requestKind: kindOf(admission.object ?? admission.previous, resource),
    requestResource: nameOf(resource),
    requestSubResource: subresource,
    name: name || undefined,
    namespace: resource.id === namespaces.id ? name : admission.namespace,
    operation,
    userInfo: { username, uid, groups, extra },
    object: object ?? null,
    oldObject: oldObject ?? null,
    dryRun: Boolean(context.request.dryRun),
    options: optionsOf(admission, context),
  };
}

export type AdmissionRequest = Awaited<ReturnType<typeof admissionRequestOf>>;
