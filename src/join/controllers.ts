import { nodeNetworkController } from "../controllers/real-nodes/network.ts";
import { volumePinningController } from "../controllers/real-nodes/volume-pinning.ts";
import type { Controller } from "../controllers/runner/controller.ts";
import type { KeyPair } from "../pki/certificates.ts";
import { nodeSigner } from "./signer.ts";

/** What the leader runs once there is a node with an agent of its own. */
export function nodeControllers(authority: KeyPair): Controller[] {
  return [nodeSigner(authority), nodeNetworkController, volumePinningController];
}
