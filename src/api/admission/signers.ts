import { certificateSigningRequests, clusterTrustBundles } from "../../model/generated/resources.ts";
import type { CertificateSigningRequest, ClusterTrustBundle } from "../../model/generated/types.ts";
import { MASTERS } from "../../model/kinds/accounts.ts";
import type { Context } from "../context.ts";
import { x509 } from "../kinds/certificates/x509.ts";
import { type AdmissionPlugin, isCreationOf, only, refusal } from "./plugin.ts";

function hasRight(verb: string, signerName: string, { authorizer, request: { user } }: Context): boolean {
  const { group } = certificateSigningRequests;
  const names = [signerName, `${signerName.split("/")[0]}/*`];
  return names.some((name) => authorizer.decide({ user, verb, group, plural: "signers", name }).allowed);
}

/** Approving or signing a certificate request takes a right to its signer, beside the right to write it. */
function signerRight(verb: "approve" | "sign", subresource: "approval" | "status"): AdmissionPlugin {
  return {
    concerns: ({ id }, written) => id === certificateSigningRequests.id && written === subresource,
    validate(admission, context) {
      const { object, previous } = admission;
      if (!object || !previous) return;
      const { spec, status } = object as CertificateSigningRequest;
      if (verb === "sign" && status === (previous as CertificateSigningRequest).status) return;
      if (hasRight(verb, spec.signerName, context)) return;
      throw refusal(admission, `user not permitted to ${verb} requests with signerName "${spec.signerName}"`);
    },
  };
}

export const certificateApproval = signerRight("approve", "approval");
export const certificateSigning = signerRight("sign", "status");

/** Publishing a signer's trust anchors takes a right to that signer too. */
export const trustBundleAttestation: AdmissionPlugin = {
  concerns: only(clusterTrustBundles),
  validate(admission, context) {
    const spec = (admission.object as ClusterTrustBundle | undefined)?.spec;
    if (!spec?.signerName || hasRight("attest", spec.signerName, context)) return;
    throw refusal(admission, `user not permitted to attest for signerName "${spec.signerName}"`);
  },
};

const CLIENT_SIGNER = "kubernetes.io/kube-apiserver-client";

/** A client certificate for `system:masters` could never be revoked, so nobody may ask for one. */
export const certificateSubjectRestriction: AdmissionPlugin = {
  concerns: only(certificateSigningRequests),
  validate(admission) {
    if (!isCreationOf(certificateSigningRequests, admission)) return;
    const { signerName, request } = admission.object.spec;
    if (signerName === CLIENT_SIGNER && x509.loaded.readSigningRequest(request).organizations.includes(MASTERS))
      throw refusal(admission, `use of ${CLIENT_SIGNER} signer with ${MASTERS} group is not allowed`);
  },
};
