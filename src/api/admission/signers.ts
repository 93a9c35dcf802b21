import { certificateSigningRequests } from "../../model/generated/resources.ts";
import type { CertificateSigningRequest } from "../../model/generated/types.ts";
import { decideAccess } from "../auth/authorize.ts";
import { type AdmissionPlugin, refusal } from "./plugin.ts";

/** Approving or signing a certificate request takes a right to its signer, beside the right to write it. */
export const signerRights: AdmissionPlugin = {
  concerns: ({ id }, subresource) => id === certificateSigningRequests.id && Boolean(subresource),
  validate(admission, { storage, request: { user } }) {
    const { resource, subresource, object, previous } = admission;
    if (!object || !previous) return;
    const { spec, status } = object as CertificateSigningRequest;
    const before = previous as CertificateSigningRequest;
    if (subresource === "status" && status === before.status) return;
    const verb = subresource === "approval" ? "approve" : "sign";
    const names = [spec.signerName, `${spec.signerName.split("/")[0]}/*`];
    if (
      names.some(
        (name) => decideAccess(storage, { user, verb, group: resource.group, plural: "signers", name }).allowed,
      )
    )
      return;
    throw refusal(admission, `user not permitted to ${verb} requests with signerName "${spec.signerName}"`);
  },
};
