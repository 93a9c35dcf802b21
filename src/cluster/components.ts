import { setMaxListeners } from "node:events";
import { addOnControllers, builtInControllers } from "../controllers/index.ts";
import type { ClusterCredentials } from "../controllers/rbac/token-secrets.ts";
import type { Controller } from "../controllers/runner/controller.ts";
import { type RunnerOptions, runControllers } from "../controllers/runner/runner.ts";
import { selectControllers } from "../controllers/selection.ts";
import { standardClass } from "../controllers/storage/provisioner.ts";
import { Informers } from "../informers/view.ts";
import { storageClasses } from "../model/generated/resources.ts";
import type { Client } from "../model/interfaces/client.ts";
import type { Clock } from "../model/interfaces/clock.ts";
import type { Environment } from "../model/interfaces/environment.ts";
import type { Random } from "../model/interfaces/random.ts";
import { ignoring } from "../model/meta/errors.ts";
import { type Behavior, Behaviors } from "../model/simulation/behaviors.ts";
import type { ReportError } from "../model/telemetry/report-error.ts";
import { runSimulatedNodes } from "../node/simulated-nodes.ts";

export interface ComponentOptions {
  /** Simulated nodes. If absent, those that the cluster has, or three. */
  readonly nodes?: number;
  /** As `--controllers` takes them. All, if absent. */
  readonly controllers?: readonly string[];
  /** Pods wait for missing ConfigMaps and Secrets, and for probes' initial delays. */
  readonly realistic?: boolean;
  /** How simulated containers act, by image or label. */
  readonly behaviors?: readonly Behavior[];
  /** How often simulated nodes renew their leases. Upstream's 10 s, if absent. */
  readonly renewalMs?: number;
  /** What upstream lacks: a default storage class, the metrics API and LoadBalancer addresses. On, if absent. */
  readonly addons?: boolean;
  /** The store is a copy of a running cluster's, so a default object that it lacks was deleted on purpose. */
  readonly isCopy?: boolean;
  readonly reportError: ReportError;
  readonly onDecision?: RunnerOptions["onDecision"];
}

export interface Wiring {
  readonly clock: Clock;
  readonly random: Random;
  readonly credentials: ClusterCredentials;
  /** Run whatever `controllers` selects. */
  readonly required?: readonly Controller[];
  readonly meterOf?: Environment["meterOf"];
  clientFor(username: string, fieldManager: string): Client;
}

/** Everything that acts on a cluster through a `Client`: controllers, scheduler and simulated nodes. */
export function createComponents(options: ComponentOptions, wiring: Wiring) {
  const { clock, random, credentials, required = [], clientFor } = wiring;
  const { nodes: count, realistic = false, addons = true, reportError, onDecision } = options;
  const available = [...builtInControllers(credentials), ...(addons ? addOnControllers : [])];
  const controllers = [...required, ...selectControllers(available, options.controllers)];
  const behaviors = new Behaviors(options.behaviors);
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  const environment: Environment = { clock, reportError, signal: stopping.signal, meterOf: wiring.meterOf };
  const client = clientFor("system:kube-controller-manager", "kube-controller-manager");
  const informers = new Informers(client, environment);

  const asComponent = (component: string, manager: string) =>
    clientFor(`system:serviceaccount:kube-system:${component}`, manager);
  const run = (chosen: readonly Controller[]) =>
    runControllers(chosen, { environment, informers, random, clientFor: asComponent, onDecision });

  async function start(): Promise<void> {
    // A user's own default class is left as the only one.
    if (
      !options.isCopy &&
      controllers.some(({ name }) => name === "provisioner") &&
      (await client.list(storageClasses)).items.length === 0
    ) {
      await client.create(storageClasses, standardClass).catch(ignoring("AlreadyExists"));
    }
    await runSimulatedNodes({
      count,
      realistic,
      behaviors,
      renewalMs: options.renewalMs,
      environment,
      informers,
      random,
      client: clientFor("system:node", "kubelet"),
    });
    await run(controllers);
  }
  return { informers, environment, behaviors, start, run, stop: () => stopping.abort() };
}
