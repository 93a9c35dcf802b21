import { pods } from "../../model/generated/resources.ts";
import type { OwnerReference } from "../../model/generated/types.ts";
import { deepEqual } from "../../model/values/json.ts";
import type { ResourceAccess } from "../auth/access.ts";
import type { Context } from "../context.ts";
import { type Admission, type AdmissionPlugin, refusal } from "./plugin.ts";

/** Says what a user lacks, in upstream's words, or gives undefined if the access is allowed. */
function denialOf(
  { authorizer, request: { user } }: Context,
  access: Omit<ResourceAccess, "user">,
): string | undefined {
  const { allowed, reason = "" } = authorizer.decide({ ...access, user });
  return allowed ? undefined : `${reason}, <nil>`;
}

function requireRightToBlock(admission: Admission, { apiVersion, kind, name }: OwnerReference, context: Context): void {
  const owner = context.registry
    .all()
    .find(({ resource }) => resource.apiVersion === apiVersion && resource.kind === kind)?.resource;
  if (!owner) {
    const unknown = `APIVersion ${apiVersion} Kind ${kind}: no matches for kind "${kind}" in version "${apiVersion}"`;
    throw refusal(
      admission,
      `cannot set blockOwnerDeletion in this case because cannot find RESTMapping for ${unknown}`,
    );
  }
  const { group, plural } = owner;
  const namespace = owner.namespaced ? admission.namespace : undefined;
  const denial = denialOf(context, { verb: "update", group, plural, subresource: "finalizers", namespace, name });
  if (denial)
    throw refusal(
      admission,
      `cannot set blockOwnerDeletion if an ownerReference refers to a resource you can't set finalizers on: ${denial}`,
    );
}

/**
 * An owner reference can get its object deleted, and can hold up the deletion of its owner. So changing one takes the
 * right to delete the object, and blocking takes the right to the owner's finalizers.
 */
export const ownerReferencePermissions: AdmissionPlugin = {
  concerns: ({ id }, subresource) => !(id === pods.id && subresource === "status"),
  validate(admission, context) {
    const { operation, resource, subresource, namespace, name, object, previous } = admission;
    const owners = object?.metadata?.ownerReferences ?? [];
    const before = previous?.metadata.ownerReferences ?? [];
    if (!object || deepEqual(owners, before)) return;
    const { group, plural } = resource;
    const denial =
      operation !== "CREATE" && denialOf(context, { verb: "delete", group, plural, subresource, namespace, name });
    if (denial) throw refusal(admission, `cannot set an ownerRef on a resource you can't delete: ${denial}`);

    // Whoever may finalize everything need not name an owner whose kind is served.
    if (!denialOf(context, { verb: "update", group: "*", plural: "*", subresource: "finalizers", name: "*" })) return;
    const blockedBefore = new Set(before.filter((owner) => owner.blockOwnerDeletion).map(({ uid }) => uid));
    for (const owner of owners) {
      if (owner.blockOwnerDeletion && !blockedBefore.has(owner.uid)) requireRightToBlock(admission, owner, context);
    }
  },
};
