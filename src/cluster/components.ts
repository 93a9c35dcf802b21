import { setMaxListeners } from "node:events";
import type { ClusterCredentials } from "../controllers/rbac/token-secrets.ts";
import type { Controller } from "../controllers/runner/controller.ts";
import { runControllers } from "../controllers/runner/runner.ts";
import { selectControllers } from "../controllers/selection.ts";
import { standardClass } from "../controllers/storage/provisioner.ts";
import { Informers } from "../informers/view.ts";
import { storageClasses } from "../model/generated/resources.ts";
import type { Client } from "../model/interfaces/client.ts";
import type { Clock } from "../model/interfaces/clock.ts";
import type { Environment } from "../model/interfaces/environment.ts";
import type { Random } from "../model/interfaces/random.ts";
import { serviceAccountUsername } from "../model/kinds/accounts.ts";
import { ignoring } from "../model/meta/errors.ts";
import type { Release } from "../model/release/release.ts";
import type { Settings } from "../model/settings/settings.ts";
import { Behaviors } from "../model/simulation/behaviors.ts";
import type { ReportError } from "../model/telemetry/report-error.ts";
import { runSimulatedNodes } from "../node/simulated-nodes.ts";
import { nowOrWhenRoom } from "../reconcile/when-room.ts";

export interface ComponentOptions {
  readonly settings: Settings;
  readonly release: Release;
  readonly clock: Clock;
  readonly random: Random;
  readonly reportError: ReportError;
  /** Makes the controllers, which may keep state in memory. */
  makeControllers(): readonly Controller[];
  /** The store is a copy of a running cluster's, so a default object that it lacks was deleted on purpose. */
  readonly isCopy?: boolean | undefined;
  /** Other hosts can join, so the cluster gets no simulated node unless the settings ask. */
  readonly expectsRealNodes?: boolean;
  readonly meterOf?: Environment["meterOf"];
  clientFor(username: string, fieldManager: string): Client;
}

export type Components = ReturnType<typeof createComponents>;

/**
 * Returns a function that makes the selected controllers afresh. Their code is not loaded if none is selected, as under
 * envtest. Throws a `UserError` if the selection names a controller that does not exist.
 */
export async function loadControllers({ controllers, addons }: Pick<Settings, "controllers" | "addons">) {
  if (controllers.join() === "none") return (): Controller[] => [];
  const { addOnControllers, builtInControllers } = await import("../controllers/index.ts");
  const make = (credentials: ClusterCredentials) =>
    selectControllers([...builtInControllers(credentials), ...(addons ? addOnControllers : [])], controllers);
  make({ rootCertificate: "", issueToken: () => "" });
  return make;
}

/** Everything that acts on a cluster through a `Client`: controllers, scheduler and simulated nodes. */
export function createComponents(options: ComponentOptions) {
  const { settings, release, clock, random, reportError, meterOf, clientFor } = options;
  const controllers = options.makeControllers();
  const behaviors = new Behaviors(settings.behaviors);
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  const environment: Environment = {
    clock,
    release,
    reportError,
    signal: stopping.signal,
    meterOf,
    omitsNormalEvents: !settings.recordsNormalEvents,
  };
  const client = clientFor("system:kube-controller-manager", "kube-controller-manager");
  const informers = new Informers(client, environment);
  const asComponent = (component: string, manager: string) =>
    clientFor(serviceAccountUsername("kube-system", component), manager);

  const run = (chosen: readonly Controller[]) =>
    runControllers(chosen, { environment, informers, random, clientFor: asComponent });

  /** A user's own storage classes are left as the only ones. */
  async function addDefaultStorageClass(): Promise<void> {
    if (options.isCopy || !controllers.some(({ name }) => name === "provisioner")) return;
    if (environment.release.lacks(storageClasses) || (await client.list(storageClasses)).items.length > 0) return;
    await client.create(storageClasses, standardClass).catch(ignoring("AlreadyExists"));
  }

  /** Starts the simulated nodes, and then the controllers. */
  async function start(chosen: readonly Controller[] = controllers): Promise<void> {
    await nowOrWhenRoom("making the default storage class", environment, addDefaultStorageClass);
    if (settings.simulatesNodes) await simulateNodes();
    await run(chosen);
  }

  function simulateNodes(): Promise<void> {
    return runSimulatedNodes({
      count: settings.nodes,
      expectsRealNodes: options.expectsRealNodes,
      realistic: settings.realistic,
      rules: settings.nodeRules,
      renewalMs: settings.nodeLeaseRenewalMs,
      behaviors,
      environment,
      informers,
      random,
      client: clientFor("system:node", "kubelet"),
    });
  }

  return { informers, environment, behaviors, start, run, stop: () => stopping.abort() };
}
