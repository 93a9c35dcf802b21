import type { Change } from "../../informers/informer.ts";
import type { View } from "../../informers/view.ts";
import type { Client } from "../../model/interfaces/client.ts";
import type { Random } from "../../model/interfaces/random.ts";
import { type KubeObject, keyOf, nameOfKey, type ObjectName } from "../../model/meta/object.ts";
import type { Resource } from "../../model/meta/resource.ts";
import type { Cause } from "../../model/telemetry/cause.ts";
import type { BackoffLimits, ObjectBackoff } from "../../reconcile/backoff.ts";
import type { FailureHandler, Step } from "./actions.ts";

/** A decision to write nothing. */
interface IdleDecision {
  readonly steps?: undefined;

  /** When to decide again, for a moment that no watch event announces, such as a deadline. */
  readonly wakeAtMs?: number | undefined;
  /** Asks for another pass as soon as this one has succeeded. */
  readonly repeats?: boolean;
}

export interface WriteDecision extends Omit<IdleDecision, "steps"> {
  /** Why the steps are needed, as `-v` and `wherry why` print it. `because` gives one action a different reason. */
  readonly reason: string;
  /** The object that the steps are for, where that is not the object that the key names. */
  readonly subject?: Cause["subject"];
  /** The steps run in order. A failure outside an `isolated` action ends the pass, and the key backs off. */
  readonly steps: readonly Step[];
  /** Replaces the remaining steps after a failure, unless the failure was a lost race. */
  readonly onFailure?: FailureHandler;
}

export type Decision = IdleDecision | WriteDecision;

export interface Observation {
  /**
   * The cluster as last seen. It includes every write of earlier passes over this key, so controllers need no
   * expectations of their own.
   */
  readonly view: View;
  readonly nowMs: number;
  readonly random: Random;
  /** The resources that the server serves. Only a controller with an `everyResource` trigger can rely on this list. */
  readonly resources: readonly Resource[];
  /** The back-off of an object whose `isolated` steps failed the last time that they ran. */
  backoffOf(object: KubeObject): ObjectBackoff | undefined;
}

type Keys = Iterable<string> | undefined;

/** Maps a change of one resource to the keys to reconcile. The decision does not depend on which change woke it. */
export interface Trigger {
  readonly resource: Resource;
  keysFor(change: Change<KubeObject>, view: View): Keys;
}

export function trigger<T extends KubeObject>(
  resource: Resource<T>,
  keysFor: (change: Change<T>, view: View) => Keys,
): Trigger {
  return { resource, keysFor };
}

export interface Controller<Gathered = unknown> {
  /** The controller's name in `--controllers`. */
  readonly name: string;
  /** The source of the controller's events, and the name of its service account. */
  readonly component: string;
  /** The field manager of its writes. The default is `kube-controller-manager`. */
  readonly fieldManager?: string;
  /** The resource whose objects the keys name. It is absent if the keys are something else, such as API groups. */
  readonly resource?: Resource;
  /** The back-off of `isolated` actions, where it differs from a work queue's. */
  readonly backoff?: BackoffLimits;
  readonly triggers: readonly Trigger[];
  /** A trigger on every resource that can be listed, watched and deleted, including custom resources but not events. */
  everyResource?(change: Change<KubeObject>, resource: Resource, observation: Observation): Keys;
  /**
   * The resources that the controller reads but has no trigger on. It starts once all its resources have been listed.
   */
  readonly reads?: readonly Resource[];
  /**
   * Reads from the server, before each decision, what cannot be watched: metrics, a custom scale or an access review.
   */
  gather?(key: string, client: Client, view: View): Promise<Gathered> | undefined;
  /**
   * Decides what to write. It does no I/O, and reads no clock. It may keep state in memory if a restart can safely lose
   * it.
   */
  decide(key: string, observation: Observation, gathered?: Gathered): Decision;
}

interface ObjectController<T extends KubeObject, Gathered>
  extends Omit<Controller, "resource" | "triggers" | "gather" | "decide"> {
  readonly resource: Resource<T>;
  /** Whether a change to one of the controller's own objects needs a decision. By default every change does. */
  wakesOn?(change: Change<T>): boolean;
  readonly triggers?: readonly Trigger[];
  gather?(object: T, client: Client, view: View): Promise<Gathered>;
  decide(object: T, observation: Observation, gathered?: Gathered): Decision;
  decideMissing?(name: ObjectName, observation: Observation): Decision;
}

/** Defines the usual kind of controller, whose keys are the objects of one resource. */
export function objectController<T extends KubeObject, Gathered = never>(
  definition: ObjectController<T, Gathered>,
): Controller<Gathered> {
  const { resource, wakesOn = () => true, triggers = [], gather, decide, decideMissing } = definition;
  const own = trigger(resource, (change) => (wakesOn(change) ? [keyOf(change.object.metadata)] : undefined));
  return {
    ...definition,
    triggers: [own, ...triggers],
    gather(key, client, view) {
      const object = gather && view.get(resource, nameOfKey(key));
      return object && gather?.(object, client, view);
    },
    decide(key, observation, gathered) {
      const name = nameOfKey(key);
      const object = observation.view.get(resource, name);
      return object ? decide(object, observation, gathered) : (decideMissing?.(name, observation) ?? {});
    },
  };
}
