import { nodeNetworkController } from "../controllers/real-nodes/network.ts";
import { policyPeersController } from "../controllers/real-nodes/policy-peers.ts";
import { volumePinningController } from "../controllers/real-nodes/volume-pinning.ts";
import type { Controller } from "../controllers/runner/controller.ts";
import type { ServiceRange } from "../model/settings/service-range.ts";
import type { KeyPair } from "../pki/certificates.ts";
import { nodeSigner } from "./signer.ts";

/** The controllers that the leader starts once a real or joined node appears. */
export function nodeControllers(signer: KeyPair, serviceRange: ServiceRange): Controller[] {
  return [nodeSigner(signer), nodeNetworkController(serviceRange), policyPeersController, volumePinningController];
}
