// Approves, signs and finally deletes nodes' certificate requests, as upstream's approver, signer and cleaner do.

import type { KeyObject } from "node:crypto";
import { remove, update, updateStatus } from "../controllers/runner/actions.ts";
import { type Controller, type Decision, objectController } from "../controllers/runner/controller.ts";
import { nodes, certificateSigningRequests as requests, subjectAccessReviews } from "../model/generated/resources.ts";
import type { CertificateSigningRequest as Request } from "../model/generated/types.ts";
import type { Client } from "../model/interfaces/client.ts";
import { NODE_SIGNER, NODES_GROUP, nodeNameOf } from "../model/kinds/joining.ts";
import { findCondition } from "../model/meta/conditions.ts";
import { timeOf } from "../model/values/time.ts";
import type { KeyPair } from "../pki/certificates.ts";
import { certifyClient } from "../pki/requests.ts";

const LIFETIME_SECONDS_MAX = 365 * 86_400;
const DECIDED_KEPT_MS = 3_600_000;
const PENDING_KEPT_MS = 86_400_000;
const clientUsages = ["client auth", "digital signature", "key encipherment"];

/** A request for a node's client certificate, and for nothing more. */
interface NodeRequest {
  readonly nodeName: string;
  readonly commonName: string;
  readonly publicKey: KeyObject;
  /** Whether the request is undecided, and its author may have the certificate without a person's approval. */
  readonly isAutoApprovable: boolean;
}

const isRenewal = ({ spec: { username = "", groups = [] } }: Request, nodeName: string) =>
  nodeNameOf({ username, groups }) === nodeName;

async function isAuthorized(request: Request, nodeName: string, client: Client): Promise<boolean> {
  const { username: user, uid, groups, extra } = request.spec;
  const subresource = isRenewal(request, nodeName) ? "selfnodeclient" : "nodeclient";
  const resourceAttributes = { verb: "create", group: requests.group, resource: requests.plural, subresource };
  const review = await client.create(subjectAccessReviews, { spec: { user, uid, groups, extra, resourceAttributes } });
  return review.status.allowed;
}

/** Returns undefined if the request is for anything but a node's client certificate, or has its certificate already. */
async function readNodeRequest(request: Request, client: Client): Promise<NodeRequest | undefined> {
  const { spec, status } = request;
  if (spec.signerName !== NODE_SIGNER || status.certificate) return undefined;
  // This controller starts with the first real node, and the X.509 library is not needed until one asks to join.
  const { readSigningRequest, signingRequestProblem } = await import("../pki/x509.ts");
  if (signingRequestProblem(spec.request ?? "")) return undefined;
  const { commonName = "", organizations: groups, publicKey } = readSigningRequest(spec.request);
  const isPlain = groups.length === 1 && spec.usages?.every((usage) => clientUsages.includes(usage));
  const nodeName = isPlain && nodeNameOf({ username: commonName, groups });
  if (!nodeName) return undefined;
  const isAutoApprovable = !status.conditions && (await isAuthorized(request, nodeName, client));
  return { nodeName, commonName, publicKey, isAutoApprovable };
}

function conclude(request: Request, type: "Approved" | "Denied" | "Failed", reason: string, message: string): Decision {
  const conditions = [...(request.status.conditions ?? []), { type, status: "True", reason, message }];
  const subresource = type === "Failed" ? "status" : "approval";
  return {
    reason: message,
    steps: [update(requests, { ...request, status: { ...request.status, conditions } }, { subresource })],
  };
}

export function nodeSigner(authority: KeyPair): Controller {
  function sign(request: Request, nodeRequest: NodeRequest | undefined): Decision {
    const { spec, status } = request;
    if (!nodeRequest) {
      return conclude(
        request,
        "Failed",
        "SignerValidationFailure",
        "it is not a request for a node's client certificate",
      );
    }
    const { commonName, publicKey } = nodeRequest;
    const lifetimeMs = Math.min(spec.expirationSeconds ?? LIFETIME_SECONDS_MAX, LIFETIME_SECONDS_MAX) * 1000;
    const certificate = certifyClient(authority, { commonName, organization: NODES_GROUP }, publicKey, lifetimeMs);
    return {
      reason: "the request is approved, and has no certificate yet",
      steps: [updateStatus(requests, request, { ...status, certificate: btoa(certificate) })],
    };
  }

  return objectController<Request, NodeRequest | undefined>({
    name: "node-certificates",
    component: "certificate-controller",
    resource: requests,
    reads: [nodes],
    gather: readNodeRequest,
    decide(request, { view, nowMs }, nodeRequest) {
      const { metadata, spec, status } = request;
      if (spec.signerName !== NODE_SIGNER) return {};
      const [approval, denial, failure] = ["Approved", "Denied", "Failed"].map((type) =>
        findCondition(status.conditions, type),
      );
      if (approval && !failure && !status.certificate) return sign(request, nodeRequest);
      const name = nodeRequest?.isAutoApprovable && !status.conditions && nodeRequest.nodeName;
      // Upstream signs for a node that exists, which lets whoever has a bootstrap token read that node's Secrets.
      if (name && !isRenewal(request, name) && view.get(nodes, { name })) {
        return conclude(request, "Denied", "NodeExists", `there is a node "${name}" already`);
      }
      if (name)
        return conclude(
          request,
          "Approved",
          "AutoApproved",
          "Auto approving kubelet client certificate after SubjectAccessReview.",
        );
      const decidedAt = (approval ?? denial)?.lastUpdateTime;
      const wakeAtMs = decidedAt
        ? timeOf(decidedAt) + DECIDED_KEPT_MS
        : timeOf(metadata.creationTimestamp) + PENDING_KEPT_MS;
      return nowMs < wakeAtMs
        ? { wakeAtMs }
        : { reason: "the request has expired", steps: [remove(requests, request)] };
    },
  });
}
