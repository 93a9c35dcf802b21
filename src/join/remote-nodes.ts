// Real and joined nodes need code that a simulated cluster does not, so it is loaded when the first of them appears.

import type { Controller } from "../controllers/runner/controller.ts";
import { certificateSigningRequests, nodes } from "../model/generated/resources.ts";
import type { CertificateSigningRequest, Node } from "../model/generated/types.ts";
import type { Environment } from "../model/interfaces/environment.ts";
import { fingerprintOf, NODE_SIGNER, runtimeOf } from "../model/kinds/joining.ts";
import type { KubeObject } from "../model/meta/object.ts";
import type { Resource } from "../model/meta/resource.ts";
import type { ServiceRange } from "../model/settings/service-range.ts";
import type { KeyPair } from "../pki/certificates.ts";
import type { Cache } from "../store/cache.ts";
import type { RemoteNodes } from "./gateway-client.ts";

const isReal = (node: Node) => runtimeOf(node) === "cri";
const isNodeRequest = ({ spec }: CertificateSigningRequest) => spec.signerName === NODE_SIGNER;

/** Resolves once some object passes the test, and never if the signal aborts first. */
function firstOf<T extends KubeObject>(
  storage: Cache,
  resource: Resource<T>,
  holds: (object: T) => boolean,
  signal: AbortSignal,
): Promise<void> {
  return new Promise((resolve) => {
    if ([...storage.list(resource)].some(holds)) return resolve();
    const stop = storage.watch(resource, storage.revision, ({ object }) => {
      if (!holds(object as T)) return;
      stop();
      resolve();
    });
    signal.addEventListener("abort", stop);
  });
}

/** Has the leader run the controllers of real and joined nodes, as soon as there is such a node. */
export function runNodeControllersWhenNeeded(
  storage: Cache,
  signer: KeyPair,
  serviceRange: ServiceRange,
  { clock, signal, reportError }: Environment,
  run: (controllers: readonly Controller[]) => Promise<void>,
): void {
  Promise.race([
    firstOf(storage, nodes, isReal, signal),
    firstOf(storage, certificateSigningRequests, isNodeRequest, signal),
  ])
    .then(() => clock.hold(import("./controllers.ts")))
    .then(({ nodeControllers }) => run(nodeControllers(signer, serviceRange)))
    .catch((error) => signal.aborted || reportError("starting the controllers of nodes", error));
}

/** Gives a getter for the connections to real nodes on other hosts, which is undefined until there is one. */
export function remoteNodesWhenNeeded(
  storage: Cache,
  signer: KeyPair,
  environment: Environment,
): () => RemoteNodes | undefined {
  let remote: RemoteNodes | undefined;
  firstOf(storage, nodes, (node) => fingerprintOf(node) !== undefined, environment.signal)
    .then(() => import("./gateway-client.ts"))
    .then(({ RemoteNodes }) => {
      remote = new RemoteNodes(storage, signer, environment);
    })
    .catch((error) => environment.reportError("reaching nodes", error));
  return () => remote;
}
