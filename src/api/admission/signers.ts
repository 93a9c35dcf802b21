import { certificateSigningRequests } from "../../model/generated/resources.ts";
import type { CertificateSigningRequest } from "../../model/generated/types.ts";
import { type AdmissionPlugin, refusal } from "./plugin.ts";

/** Approving or signing a certificate request takes a right to its signer, beside the right to write it. */
function signerRight(verb: "approve" | "sign", subresource: "approval" | "status"): AdmissionPlugin {
  return {
    concerns: ({ id }, written) => id === certificateSigningRequests.id && written === subresource,
    validate(admission, { authorizer, request: { user } }) {
      const { resource, object, previous } = admission;
      if (!object || !previous) return;
      const { spec, status } = object as CertificateSigningRequest;
      if (verb === "sign" && status === (previous as CertificateSigningRequest).status) return;
      const isAllowed = (name: string) =>
        authorizer.decide({ user, verb, group: resource.group, plural: "signers", name }).allowed;
      if (isAllowed(spec.signerName) || isAllowed(`${spec.signerName.split("/")[0]}/*`)) return;
      throw refusal(admission, `user not permitted to ${verb} requests with signerName "${spec.signerName}"`);
    },
  };
}

export const certificateApproval = signerRight("approve", "approval");
export const certificateSigning = signerRight("sign", "status");
