import type { Change } from "../../informers/informer.ts";
import type { Informers } from "../../informers/view.ts";
import { events } from "../../model/generated/resources.ts";
import type { Client } from "../../model/interfaces/client.ts";
import type { Environment } from "../../model/interfaces/environment.ts";
import type { Random } from "../../model/interfaces/random.ts";
import type { KubeObject } from "../../model/meta/object.ts";
import { nameOfKey } from "../../model/meta/object.ts";
import { defaultBackoff, ObjectBackoffs } from "../../reconcile/backoff.ts";
import { EventRecorder } from "../../reconcile/event-recorder.ts";
import { WorkQueue } from "../../reconcile/work-queue.ts";
import type { Controller, Decision, Observation } from "./controller.ts";
import { Pass } from "./pass.ts";
import { ResourceSet } from "./resource-set.ts";

export interface RunnerOptions {
  readonly environment: Environment;
  readonly informers: Informers;
  readonly random: Random;
  /** A client that writes in the name of a component, under a field manager. */
  clientFor(component: string, fieldManager: string): Client;
  /** Observes each decision, with the state that it was made from, before it is performed. */
  onDecision?(controller: Controller, key: string, observation: Observation, decision: Decision): void;
}

/**
 * Starts the controllers, and resolves once their informers have synced. They run until the environment's signal
 * aborts.
 */
export async function runControllers(controllers: readonly Controller[], options: RunnerOptions): Promise<void> {
  const client = options.clientFor("kube-controller-manager", "kube-controller-manager");
  const resources = new ResourceSet(client, options.informers, options.environment);
  await Promise.all(controllers.map((controller) => run(controller, resources, options)));
}

async function run(controller: Controller, resources: ResourceSet, options: RunnerOptions): Promise<void> {
  const { environment, informers, random, clientFor, onDecision } = options;
  const { component, fieldManager = "kube-controller-manager", triggers, reads = [], everyResource } = controller;
  const client = clientFor(component, fieldManager);
  const recorder = new EventRecorder(client, component, environment);
  const backoffs = new ObjectBackoffs(
    controller.backoff ?? { ...defaultBackoff, maxMs: environment.retryMsMax ?? defaultBackoff.maxMs },
  );
  const backoffOf = (object: KubeObject) => backoffs.get(object);
  const dependencies = { name: `${controller.name} controller`, client, informers, recorder, backoffs, environment };
  const observe = (): Observation => ({
    view: informers,
    nowMs: environment.clock.now(),
    random,
    resources: resources.current,
    backoffOf,
  });

  const queue = new WorkQueue(dependencies.name, environment, async (key, trigger) => {
    const gathering = controller.gather?.(key, client, informers);
    const gathered = gathering && (await gathering);
    const observation = observe();
    const decision = controller.decide(key, observation, gathered);
    onDecision?.(controller, key, observation, decision);
    if (!decision.steps?.length) return decision;
    const subject = decision.subject ?? (controller.resource && { resource: controller.resource, ...nameOfKey(key) });
    return new Pass(dependencies).perform(decision, { reason: decision.reason, subject, trigger });
  });
  const enqueue = (change: Change<KubeObject>, keys: Iterable<string> = []) => {
    for (const key of keys) queue.add(key, change);
  };

  await informers.synced([...triggers.map(({ resource }) => resource), ...reads]);
  for (const { resource, keysFor } of triggers) {
    informers.of(resource).subscribe((change) => enqueue(change, keysFor(change, informers)));
  }
  if (everyResource) {
    await resources.subscribe((resource) => {
      if (resource.id === events.id) return;
      informers.of(resource).subscribe((change) => enqueue(change, everyResource(change, resource, observe())));
    });
  }
  queue.start();
}
